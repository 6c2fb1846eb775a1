import ms from 'ms';

export const age = (milliseconds) => `${ms(milliseconds)} ago`;
console.log(age(60_000));
