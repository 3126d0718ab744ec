#include "filters/deinterlace/content/candidates.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"

namespace headrace::deinterlace {
namespace {

constexpr std::array kFilmRates{24, 25, 30};

// The even cadence that comes nearest to so many pictures a field.
Cadence nearest_even(double share, int max_fields) {
  Cadence best;
  double least = 1;
  for (int fields = 1; fields <= max_fields; ++fields) {
    const double pictures = std::max(std::round(share * fields), 1.0);
    const double error = std::abs(pictures / fields / share - 1);
    // A slip now and then makes up for NTSC's 0.1%.
    if (error >= least || least < 0.0015) continue;
    least = error;
    best = Cadence::even(static_cast<int>(pictures), fields);
  }
  return best;
}

class Catalogue {
 public:
  explicit Catalogue(Rational rate) : rate_(rate) {}

  // What is there already keeps its name and its rarity.
  void add(Cadence cadence, Rarity rarity) {
    if (cadence.fields == 1) return add_both_orders(Footage::video, cadence, rarity);
    const bool is_plain = cadence == kWholeFrames;
    if (cadence.is_of_frames())
      add_kind({is_plain ? Footage::progressive : Footage::repeated, false, cadence}, rarity);
    if (is_plain) return add_both_orders(Footage::shifted, cadence, Rarity::common);
    if (!cadence.counts_frames) add_both_orders(Footage::telecine, cadence, rarity);
  }

  // Drawings are held for two frames or more, so whole frames that repeat never make a lower rate
  // than film's.
  void add_unless_too_slow(Cadence cadence, Rarity rarity) {
    if (!cadence.is_of_frames() || (rate_ * cadence.pace()).value() > 23.9) add(cadence, rarity);
  }

  void add_blend(Cadence cadence) {
    const double pace = cadence.pace().value();
    // At the frame rate, it could not be told from 2:2.
    if (pace > 0.6 && pace < 1.25 && pace != 1)
      add_both_orders(Footage::blended, cadence, Rarity::rare);
  }

  void add_built_in() {
    add({}, Rarity::usual);
    add(kWholeFrames, Rarity::usual);
    add(kPulldown, Rarity::common);
    const auto frames = static_cast<int>(std::lround(rate_.value()));
    if (is_high_rate(rate_)) return add_repeats(frames);

    for (const Cadence& cadence :
         {Cadence::of_runs({2, 3, 3, 2}), Cadence::of_runs({2, 2, 2, 4}),
          Cadence::of_runs({2, 2, 3, 2, 3}), Cadence::of_runs({3}), Cadence::even(12, 25)})
      add_unless_too_slow(cadence, Rarity::known);
    add_unless_too_slow(Cadence::of_runs({2, 2, 2, 2, 4}), Rarity::rare);
    // Silent film, at 18 and 16 frames a second.
    add(Cadence::even(3, 10), Rarity::rare);
    add(Cadence::even(4, 15), Rarity::rare);
    for (const Cadence& cadence :
         {Cadence::of_runs({2, 2, 3}), Cadence::of_runs({2, 3, 3}), Cadence::of_runs({2, 2, 2, 3}),
          Cadence::of_runs({2, 2, 2, 3, 3})})
      add(cadence, Rarity::rare);
    for (const int film : kFilmRates) {
      if (film < 2 * frames && 2 * frames <= Cadence::kMaxFields)
        add_blend(Cadence::even(film, 2 * frames));
    }
  }

  void add_film_rate(Rational film) {
    const double pace = film.value() / rate_.value();
    const double most = is_high_rate(rate_) ? 1 : 1.25;
    const double least = is_high_rate(rate_) ? 0.2 : 0.25;
    if (pace > most * 1.002 || pace < least / 1.002) {
      throw UsageError("--film-rate: frames at {:.5g} a second can hold film from {:.5g} to {:.5g}",
                       rate_.value(), rate_.value() * least, rate_.value() * most);
    }
    std::erase_if(all, [&](const Candidate& candidate) {
      return !is_near(rate_ * candidate.kind.cadence.pace(), film);
    });
    if (pace < 1.002) {
      Cadence frames = nearest_even(pace, Cadence::kMaxFields / 2).in_frames();
      frames.counts_frames = frames.counts_frames && is_high_rate(rate_);
      add(frames, Rarity::known);
    }
    if (is_high_rate(rate_)) return;
    const Cadence fields = nearest_even(pace / 2, Cadence::kMaxFields);
    if (pace < 1.002) add(fields, Rarity::known);
    if (std::ranges::none_of(all, is_blend)) add_blend(fields);
  }

  static bool is_blend(const Candidate& one) { return one.kind.footage == Footage::blended; }

  std::vector<Candidate> all;

 private:
  void add_repeats(int frames) {
    add_unless_too_slow(kPulldown.in_frames(), Rarity::common);
    for (const int film : kFilmRates) {
      const int cycle = frames / std::gcd(film, frames);
      if (2 * cycle > Cadence::kMaxFields || 2 * frames > film * Cadence::kMaxRun) continue;
      const Cadence cadence = Cadence::even(cycle * film / frames, cycle);
      add_unless_too_slow(cadence.in_frames(), cycle == 2 ? Rarity::common : Rarity::known);
    }
    add_unless_too_slow(Cadence::of_runs({2, 3, 3, 2}).in_frames(), Rarity::rare);
  }

  void add_both_orders(Footage footage, Cadence cadence, Rarity rarity) {
    // Whole frames seldom fall out of step with their fields.
    const bool is_odd = footage == Footage::telecine && cadence.is_of_frames();
    for (const bool is_bottom_first : {false, true})
      add_kind({footage, is_bottom_first, cadence}, is_odd ? Rarity::rare : rarity);
  }

  void add_kind(Kind kind, Rarity rarity) {
    const auto is_same = [&](const Candidate& other) {
      return other.kind.footage == kind.footage &&
             other.kind.is_bottom_first == kind.is_bottom_first &&
             other.kind.cadence.is_like(kind.cadence);
    };
    if (std::ranges::none_of(all, is_same)) all.push_back({kind, rarity});
  }

  Rational rate_;
};

// Whether its pictures start only where those of 3:2 do, as drawings on twos or threes do.
bool is_pulldown_of_held_frames(const Cadence& cadence) {
  const auto fits = [&](int phase) {
    for (int field = 0; field < cadence.fields; ++field) {
      if (cadence.starts_at(field) && !kPulldown.starts_at(field + phase)) return false;
    }
    return true;
  };
  return cadence.fields % kPulldown.fields == 0 &&
         std::ranges::any_of(std::array{0, 1, 2, 3, 4}, fits);
}

Cadence given_cadence(Cadence numbers, Rational rate) {
  const std::vector<int> runs = numbers.runs();
  const auto [low, high] = std::ranges::minmax(runs);
  if (is_high_rate(rate)) {
    if (2 * high <= Cadence::kMaxRun && 2 * numbers.fields <= Cadence::kMaxFields)
      return numbers.in_frames();
    throw UsageError("--cadence counts frames at {:.5g} a second: up to {} each, and {} in all",
                     rate.value(), Cadence::kMaxRun / 2, Cadence::kMaxFields / 2);
  }
  if (low >= 2) return numbers;
  throw UsageError(
      "--cadence counts fields at {:.5g} frames a second, and a film frame has at least 2",
      rate.value());
}

}  // namespace

bool is_near(Rational a, Rational b) { return std::abs(a.value() / b.value() - 1) < 0.0025; }

std::vector<Candidate> candidates_for(Rational rate, const Options& options) {
  Catalogue catalogue(rate);
  std::vector<Candidate>& all = catalogue.all;
  if (options.cadence) {
    const Cadence cadence = given_cadence(*options.cadence, rate);
    if (options.film_rate && !is_near(*options.film_rate, rate * cadence.pace())) {
      throw UsageError("--cadence {} makes {:.5g} frames a second here, but --film-rate is {:.5g}",
                       cadence.name(), (rate * cadence.pace()).value(), options.film_rate->value());
    }
    catalogue.add(cadence, Rarity::usual);
  } else {
    catalogue.add_built_in();
    if (options.own_cadence && !is_pulldown_of_held_frames(*options.own_cadence))
      catalogue.add_unless_too_slow(*options.own_cadence, Rarity::known);
    if (options.film_rate) catalogue.add_film_rate(*options.film_rate);
  }
  // Whatever the rate of film, its frames are whole in soft pulldown.
  if (options.soft_cadence) catalogue.add(kWholeFrames, Rarity::usual);
  std::erase_if(all, [&](const Candidate& candidate) {
    const Kind& kind = candidate.kind;
    const bool is_video = kind.footage == Footage::video;
    return (options.content != Content::automatic &&
            (options.content == Content::video) != is_video) ||
           (options.is_blended && kind.footage != Footage::blended) ||
           (options.field_order != FieldOrder::automatic && has_field_order(kind.footage) &&
            kind.is_bottom_first != (options.field_order == FieldOrder::bottom_first));
  });
  if (all.empty()) {
    throw UsageError(
        "--cadence blended is for interlaced frames, and film at 0.6 to 1.25 times "
        "their rate; that is {:.5g} here",
        rate.value());
  }
  return std::move(all);
}

}  // namespace headrace::deinterlace
