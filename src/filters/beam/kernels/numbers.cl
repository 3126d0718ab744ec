// Arithmetic on Lanes that several kernels use.

#define READ(type, name) ((GLOBAL const type*)BYTES(name))
#define WRITE(type, name) ((GLOBAL type*)BYTES(name))

struct Complex {
  Lanes re;
  Lanes im;
};

FUNCTION struct Complex complex_of(Lanes re, Lanes im) {
  const struct Complex number = {re, im};
  return number;
}

FUNCTION struct Complex complex_zero(void) { return complex_of(splat(0), splat(0)); }

// From cell `index` of those that start at `cells`.
FUNCTION struct Complex load_cell(GLOBAL const float* cells, long index) {
  return complex_of(load_lanes(cells + index * kCell), load_lanes(cells + index * kCell + kTile));
}

FUNCTION void store_cell(GLOBAL float* cells, long index, struct Complex value) {
  store_lanes(cells + index * kCell, value.re);
  store_lanes(cells + index * kCell + kTile, value.im);
}

FUNCTION struct Complex scaled(struct Complex a, Lanes factor) {
  return complex_of(a.re * factor, a.im * factor);
}

// sum + a b
FUNCTION struct Complex add_product(struct Complex sum, struct Complex a, struct Complex b) {
  return complex_of(less_product(a.im, b.im, multiply_add(a.re, b.re, sum.re)),
                    multiply_add(a.im, b.re, multiply_add(a.re, b.im, sum.im)));
}

// sum + a conj(b)
FUNCTION struct Complex add_conjugate_product(struct Complex sum, struct Complex a,
                                              struct Complex b) {
  return complex_of(multiply_add(a.im, b.im, multiply_add(a.re, b.re, sum.re)),
                    multiply_add(a.im, b.re, less_product(a.re, b.im, sum.im)));
}

// sum + Re(a conj(b))
FUNCTION Lanes add_dot(Lanes sum, struct Complex a, struct Complex b) {
  return multiply_add(a.im, b.im, multiply_add(a.re, b.re, sum));
}

// gain exp(-2 pi i bin turns). The polynomials are least-squares fits, within 1e-6 over a turn.
FUNCTION struct Complex delayed(Lanes gain, Lanes bin, Lanes turns) {
  const Lanes r = less_product(bin, turns, nearest_whole(bin * turns));
  const Lanes q = r * r;
  Lanes sine = multiply_add(q, splat(-12.2688599F), splat(41.2037436F));
  sine = multiply_add(q, sine, splat(-76.5796879F));
  sine = multiply_add(q, sine, splat(81.5961388F));
  sine = multiply_add(q, sine, splat(-41.3414194F));
  sine = multiply_add(q, sine, splat(6.28318279F));
  Lanes cosine = multiply_add(q, splat(6.52865816F), splat(-25.9675992F));
  cosine = multiply_add(q, cosine, splat(60.167631F));
  cosine = multiply_add(q, cosine, splat(-85.4501395F));
  cosine = multiply_add(q, cosine, splat(64.9391175F));
  cosine = multiply_add(q, cosine, splat(-19.7392045F));
  cosine = multiply_add(q, cosine, splat(1));
  return complex_of(gain * cosine, gain * r * sine);
}

// The weight of one microphone, from a table of steering cells.
FUNCTION struct Complex steering_weight(GLOBAL const float* cells, int microphone, Lanes bin) {
  const struct Complex cell = load_cell(cells, microphone);
  return delayed(cell.re, bin, cell.im);
}

// Kahan's sum, so that hours of small terms are not rounded away. `keep` scales the sum so far.
FUNCTION void add_exactly(GLOBAL float* sum, GLOBAL float* excess, float keep, Lanes term) {
  const Lanes before = load_lanes(sum) * splat(keep);
  const Lanes step = less_product(load_lanes(excess), splat(keep), term);
  // A sum that fades must reach zero, and not stay among the slow subnormal numbers.
  const Lanes after = (before + step + splat(1e-30F)) - splat(1e-30F);
  store_lanes(excess, (after - before) - step);
  store_lanes(sum, after);
}
