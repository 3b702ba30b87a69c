import { MenuToggle, Select, SelectList, SelectOption } from '@patternfly/react-core';
import * as React from 'react';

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

/** A menu that picks one value. */
export function Choice<T extends string>({ label, showLabel, value, options, onChange }: Props<T>): React.ReactElement {
  const [isOpen, setOpen] = React.useState(false);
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
      <SelectList aria-label={label}>
        {isOpen &&
          options.map((option) => (
            <SelectOption key={option.value} value={option.value} description={option.description} icon={option.icon}>
              {option.label}
            </SelectOption>
          ))}
      </SelectList>
    </Select>
  );
}
