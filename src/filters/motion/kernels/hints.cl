// What the host needs, besides the objects, to make whole silhouettes of a mask. None of it feeds
// the model, so it is worked out only if there are masks.

enum {
  // Full sun is up to about four times as bright as the shade beside it.
  kDeepestShade = -2000,
  kSkyTint = 48,  // of shade in the open
  kUprightStep = 160,
  kSwayFrames = 100,
  kLeastFlutter = 400,
  // The model takes a while to get over an object.
  kPathOfObject = 4000,
  kLongestPath = 16000,
};

// In 65536ths.
enum { kAnchorRate = 128, kPathDecay = 1024 };

FUNCTION Lanes change_at(GLOBAL const short* level, GLOBAL const short* usual, int at) {
  return halved(load_lanes(level + at) - load_lanes(usual + at), 3);
}

FUNCTION Lanes step_across(GLOBAL const short* level) {
  return halved(magnitude(load_lanes(level + 1) - load_lanes(level - 1)), 3);
}

// A cast shadow is darker and keeps the colour. It lies on the ground, so its edges are level.
FUNCTION Truth is_shade(const struct Pixel now, const struct Model model, GLOBAL const short* level,
                        GLOBAL const short* usual, int stride, const struct Scene scene,
                        const struct Thresholds least) {
  const Lanes change = change_at(level, usual, 0);
  const Lanes across = magnitude(change_at(level, usual, 1) - change_at(level, usual, -1));
  const Lanes down = magnitude(change_at(level, usual, stride) - change_at(level, usual, -stride));
  const Truth is_upright_edge = exceeds(across, halved(down, 1) + splat(kUprightStep));
  const Truth is_new_colour = exceeds(colour_change_in_shade(now, model.usual, change),
                                      colour_margin(model, scene) + splat(least.colour + kSkyTint));
  return unless(both(exceeds(splat(0), change), exceeds(change, splat(kDeepestShade))),
                either(is_upright_edge, is_new_colour));
}

// Too slight a change to make an object, but enough to join its parts.
FUNCTION Truth is_faint(const struct Pixel now, const struct Model model, const struct Scene scene,
                        const struct Thresholds least) {
  return either(exceeds(halved(magnitude(now.level - model.usual.level), 3),
                        level_margin(model, scene) + splat(least.level / 2)),
                exceeds(colour_distance(now, model.usual.blue, model.usual.red),
                        colour_margin(model, scene) + splat(2 * least.colour / 3)));
}

// What is known of a pixel over a longer time than the model covers.
struct History {
  Lanes anchor;  // the background's level some hundred frames ago
  Lanes latest;  // the level when it last changed
  Lanes path;    // the sum of the recent changes
  Lanes sway;    // the frames for which it still counts as swayed; negative if to darker
};

FUNCTION struct History load_history(GLOBAL const short* from) {
  const struct History history = {load_lanes(from), load_lanes(from + kTile),
                                  load_lanes(from + 2 * kTile), load_lanes(from + 3 * kTile)};
  return history;
}

FUNCTION void store_history(GLOBAL short* to, const struct History history) {
  store_lanes(to, history.anchor);
  store_lanes(to + kTile, history.latest);
  store_lanes(to + 2 * kTile, history.path);
  store_lanes(to + 3 * kTile, history.sway);
}

FUNCTION Truth is_fluttering(Lanes path, Lanes edge) {
  return exceeds(path, times(edge, 3) + splat(kLeastFlutter));
}

// Someone who stands sways. That moves an upright edge by about a pixel and leaves it there, where
// leaves go to and fro. `edge` is the step in level across the pixel.
FUNCTION struct History continued(const struct History before, Lanes level, Lanes usual, Lanes edge,
                                  Truth is_covered, const struct Scene scene,
                                  const struct Thresholds least) {
  const Lanes none = splat(0);
  const Lanes step = halved(magnitude(level - before.latest), 3);
  const Truth has_moved = exceeds(step, splat(scene.level_noise + least.moving));
  const Lanes path = smaller(
      before.path - high_product(before.path, splat(kPathDecay)) + choose(has_moved, step, none),
      splat(kLongestPath));
  const Lanes away = halved(magnitude(level - before.anchor), 3);
  const Truth is_swayed = both(
      both(exceeds(away, splat(scene.level_noise + least.level)), exceeds(times(away, 3), path)),
      both(exceeds(times(away, 6), edge), exceeds(edge + edge, away)));
  const Lanes sway = choose(
      is_swayed, choose(exceeds(level, before.anchor), splat(kSwayFrames), splat(-kSwayFrames)),
      before.sway - lanes_within(before.sway, splat(-1), splat(1)));
  const Truth starts_again = either(is_covered, is_fluttering(path, edge));
  const struct History after = {
      choose(starts_again, usual, approach(before.anchor, usual, splat(kAnchorRate))),
      choose(has_moved, level, before.latest), choose(is_covered, splat(kPathOfObject), path),
      choose(starts_again, none, sway)};
  return after;
}

// An item is a word. It runs after the model has learned from the picture.
KERNEL mark_hints(INPUT(picture), INPUT(state), INPUT(model), INPUT(bits), OUTPUT(histories),
                  OUTPUT(mask), const struct Step step) {
  const struct Layout layout = step.layout;
  const int x = item_column();
  const int band = item_row();
  if (x >= layout.columns || band >= layout.bands) return;
  const struct Scene scene = KNOWN_STATE(state)->scene;
  const Lanes none = splat(0);
  const Lanes guard = load_words(KNOWN_VALUES(bits) + word_at(layout, kGuard, x, band));
  // What is left of shake looks like sway.
  const int has_history = scene.age >= 2 * kBlindFrames && step.warp.border_columns == 0;
  Lanes hints[kPlanesOfMask];
  UNROLLED for (int i = 0; i < kPlanesOfMask; ++i) hints[i] = none;
  for (int row = 0; row < kBandRows; ++row) {
    const int y = band * kBandRows + row;
    GLOBAL const short* level = KNOWN_VALUES(picture) + pixel_at(layout, x, y);
    GLOBAL const short* usual = KNOWN_VALUES(model) + pixel_at(layout, x, y);
    const struct Pixel now = load_pixel(BYTES(picture), layout, x, y);
    const struct Model known = load_model(usual, KNOWN_VALUES(model) + record_at(layout, x, y));
    GLOBAL short* kept = VALUES(histories) +
                         kHistoryFields * (long)(y * layout.columns + (x & -kTile)) +
                         (x & (kTile - 1));
    struct History history = {known.usual.level, now.level, none, none};
    if (has_history) {
      history = load_history(kept);
      if (is_adjusted(scene)) history.anchor = adjusted_level(history.anchor, now.level, scene);
    }
    const Lanes edge = larger(step_across(level), step_across(usual));
    history = continued(history, now.level, known.usual.level, edge, has_bit(guard, 1 << row),
                        scene, step.thresholds);
    store_history(kept, history);

    const Lanes bit = splat(1 << row);
#define MARK(hint, truth) hints[hint] = hints[hint] | choose(truth, bit, none)
    if (!are_all_zero(guard & bit))
      MARK(kShadeHint, is_shade(now, known, level, usual, layout.stride, scene, step.thresholds));
    MARK(kFaintHint, is_faint(now, known, scene, step.thresholds));
    MARK(kLighterHint, exceeds(history.sway, none));
    MARK(kDarkerHint, exceeds(none, history.sway));
    MARK(kFlutterHint, is_fluttering(history.path, edge));
    MARK(kEdgeHint, exceeds(edge, splat(scene.level_noise + 2 * kLevelStep)));
#undef MARK
  }
  hints[kWatchedHint] = load_words(KNOWN_VALUES(bits) + word_at(layout, kWatched, x, band));
  UNROLLED for (int i = kObjectsOfMask + 1; i < kPlanesOfMask; ++i) {
    store_lanes(VALUES(mask) + (i * layout.bands + band) * layout.columns + x, hints[i]);
  }
}
