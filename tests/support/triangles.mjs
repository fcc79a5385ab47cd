// Seeded right triangles, as a machine would record them.
const COLOURS = ["red", "green", "blue", "yellow", "black"];

export function triangles(count) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const length = () => Math.round(100 + random() * 49900) / 100;
  return Array.from({ length: count }, () => {
    const [opposite, adjacent] = [length(), length()];
    return {
      opposite_length_in_mm: opposite,
      adjacent_length_in_mm: adjacent,
      angle_in_radians: Number(Math.atan2(opposite, adjacent).toFixed(3)),
      colour_label: COLOURS[Math.floor(random() * COLOURS.length)],
    };
  });
}
