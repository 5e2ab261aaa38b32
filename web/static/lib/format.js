// Numbers, times and names as the page writes them. Unknown is a dash, never 0.

export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const NETWORKS = new Map([["x", "X"], ["bluesky", "Bluesky"]]);
export const networkName = (network) => NETWORKS.get(network) ?? network;

const known = (write) => (value) => (value == null ? "–" : write(value));
const numbers = (options) => known(new Intl.NumberFormat("en", options).format);

export const count = numbers({ maximumFractionDigits: 0 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });

/** Rounds as Python does, from the number's exact digits, so that the page and the terminal agree. */
function decimals(places) {
  const digits = { minimumFractionDigits: places, maximumFractionDigits: places, roundingMode: "halfEven" };
  const format = new Intl.NumberFormat("en", digits).format;
  return known((value) => format(value.toFixed(30)));
}

export const [score, fineScore] = [decimals(2), decimals(3)];
const whole = decimals(0);
export const percent = known((share) => `${whole(100 * share)}%`);
export const probability = known((value) => (value > 0.99 ? ">0.99" : value < 0.01 ? "<0.01" : score(value)));
export const figure = known((value) => (Math.abs(value) >= 100 ? whole(value) : String(Number(value.toPrecision(3)))));
export const yesOrNo = known((value) => (value ? "yes" : "no"));
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export const sum = (values) => values.reduce((one, other) => one + other, 0);
export const listed = (words) => new Intl.ListFormat("en-GB").format(words);
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const accountName = ({ handle, name, account_id }) => (handle ? `@${handle}` : name || account_id);

/** As for the server, a time without a zone is in UTC. */
export const millis = (time) => new Date(/T[\d:.]+$/.test(time) ? `${time}Z` : time).getTime();
export const iso = (time) => new Date(time).toISOString().replace(".000", "");

function times(options) {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });
  return (time) => (Number.isNaN(millis(time)) ? String(time) : format.format(millis(time)));
}

export const date = times({ day: "numeric", month: "short", year: "numeric" });
export const month = times({ month: "short", year: "numeric" });
export const clock = times({ hour: "2-digit", minute: "2-digit" });
export const exactClock = times({ hour: "2-digit", minute: "2-digit", second: "2-digit" });
export const moment = (time) => `${date(time)}, ${clock(time)}`;

/** Writes the period from `start` up to but not including `end`, without needless hours or seconds. */
export function period(start, end) {
  const [from, to] = [millis(start), millis(end)];
  if (from % DAY === 0 && to % DAY === 0)
    return to - from === DAY ? date(from) : `${date(from)} – ${date(to - 1)}`;
  const time = from % MINUTE || to % MINUTE ? exactClock : clock;
  const endsAtMidnight = to % DAY === 0 && date(from) === date(to - 1);
  if (endsAtMidnight) return `${date(start)}, ${time(start)}–24:00`;
  const until = date(start) === date(end) ? `–${time(end)}` : ` – ${date(end)}, ${time(end)}`;
  return `${date(start)}, ${time(start)}${until}`;
}

export function duration(length) {
  const units = { day: DAY, hour: HOUR, minute: MINUTE };
  const isFit = ([, size]) => length >= 2 * size || length === size;
  const [unit, size] = Object.entries(units).find(isFit) ?? ["second", SECOND];
  return counted(Math.round(length / size), unit);
}

/** For "per hour" and "in the last 3 hours". */
export const span = (length) => duration(length).replace(/^1 /, "");
