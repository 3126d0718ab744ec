export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const percent = (part) => `${100 * part}%`;

// As in 1:02:03.5.
export function clockText(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const time = Math.round(Math.max(seconds, 0) * scale) / scale;
  const minutes = Math.floor(time / 60);
  const rest = (time % 60).toFixed(decimals).padStart(decimals > 0 ? decimals + 3 : 2, '0');
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, '0')}:${rest}`;
}

export function rateText(rate) {
  return rate.toLocaleString('en', {maximumFractionDigits: rate < 10 ? 1 : 0});
}

export function trafficText(bytes) {
  if (bytes === 0) return '';
  const [size, unit] = bytes >= 1e9 ? [1e9, 'GB'] : bytes >= 1e6 ? [1e6, 'MB'] : [1e3, 'kB'];
  return `${rateText(bytes / size)} ${unit}/s`;
}
