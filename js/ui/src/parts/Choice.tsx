import {
  MenuSearch,
  MenuSearchInput,
  MenuToggle,
  SearchInput,
  Select,
  SelectList,
  SelectOption,
} from '@patternfly/react-core';
import * as React from 'react';
import { useT } from '../i18n.ts';
import { matching } from './Paged.tsx';

export interface Option<T> {
  value: T;
  label: string;
  description?: string;
  icon?: React.ReactNode;
}

interface Props<T> {
  label: string;
  /** Shows the label in the control, as the console does for its project. */
  showLabel?: boolean;
  value: T | undefined;
  options: Option<T>[];
  onChange: (value: T) => void;
}

/** Shorter menus are read at a glance. */
const SEARCH_FROM = 9;

/** A menu that picks one value. */
export function Choice<T extends string>({ label, showLabel, value, options, onChange }: Props<T>): React.ReactElement {
  const t = useT();
  const [isOpen, setOpen] = React.useState(false);
  const [filter, setFilter] = React.useState('');
  React.useEffect(() => setFilter(''), [isOpen]);
  const chosen = options.find((option) => option.value === value);
  const described = chosen ? `${label}: ${chosen.label}` : label;
  return (
    <Select
      isOpen={isOpen}
      isScrollable
      maxMenuHeight="60vh"
      selected={value}
      shouldFocusToggleOnSelect
      onOpenChange={setOpen}
      onSelect={(_, next) => {
        setOpen(false);
        onChange(next as T);
      }}
      toggle={(ref) => (
        <MenuToggle
          ref={ref}
          className="fitout-choice"
          aria-label={described}
          icon={chosen?.icon}
          isExpanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          {showLabel || !chosen ? described : chosen.label}
        </MenuToggle>
      )}
    >
      {options.length >= SEARCH_FROM && (
        <MenuSearch>
          <MenuSearchInput>
            <SearchInput
              aria-label={t('Filter {{label}}', { label })}
              placeholder={t('Filter...')}
              value={filter}
              onChange={(_, text) => setFilter(text)}
            />
          </MenuSearchInput>
        </MenuSearch>
      )}
      <SelectList aria-label={label}>
        {isOpen &&
          matching(options, filter, (option) => option.label).map((option) => (
            <SelectOption key={option.value} value={option.value} description={option.description} icon={option.icon}>
              {option.label}
            </SelectOption>
          ))}
      </SelectList>
    </Select>
  );
}
