/**
 * The least of the values that `share` of them do not exceed.
 * @param {number[]} values
 * @param {number} share
 */
export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;

/** @param {number[]} values */
export const median = (values) => quantile(values, 0.5);
