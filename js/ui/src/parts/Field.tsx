import { TextInput } from '@patternfly/react-core';
import * as React from 'react';

interface Props {
  label: string;
  placeholder?: string;
  value: string;
  onChange: (text: string) => void;
}

/** A one-word value with its label beside it. */
export function Field({ label, placeholder, value, onChange }: Props): React.ReactElement {
  return (
    <label className="fitout-field">
      {label}
      <TextInput
        aria-label={label}
        placeholder={placeholder}
        spellCheck={false}
        value={value}
        onChange={(_, text) => onChange(text.trim())}
      />
    </label>
  );
}
