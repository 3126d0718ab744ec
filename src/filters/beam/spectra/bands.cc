#include "filters/beam/spectra/bands.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"

namespace headrace::beam {
namespace {

constexpr double kLowestCentre = 0.001;
constexpr double kHighestCentre = 5e6;

// Band 0 is at 1000 Hz or, where an octave has an even number, begins there (IEC 61260-1). Octaves
// and thirds have their preferred numbers, and others are rounded.
double nominal_centre(int band, int per_octave) {
  constexpr std::array kThirds{100, 125, 160, 200, 250, 315, 400, 500, 630, 800};
  const auto scaled = [](double digits, double power) {
    return power < 0 ? digits / std::pow(10, -power) : digits * std::pow(10, power);
  };
  if (per_octave == 1 || per_octave == 3) {
    const int third = band * 3 / per_octave;
    const double decade = std::floor(third / 10.0);
    return scaled(kThirds.at(third - 10 * static_cast<int>(decade)), decade + 1);
  }
  const double exponent = 3 + 0.3 * (band + (per_octave % 2 == 0 ? 0.5 : 0)) / per_octave;
  const double power = std::floor(exponent) - (per_octave > 12 ? 3 : 2);
  return scaled(std::round(std::pow(10, exponent - power)), power);
}

std::vector<double> nominal_centres(Band span, int per_octave) {
  const auto near = [&](double hertz) {
    return static_cast<int>(std::log10(hertz / 1000) / 0.3 * per_octave);
  };
  std::vector<double> centres;
  for (int band = near(span.low) - 2; band <= near(span.high) + 2; ++band) {
    const double centre = nominal_centre(band, per_octave);
    if (centre >= span.low && centre <= span.high) centres.push_back(centre);
  }
  return centres;
}

// Such as 4000, 4000hz, 4k or 4khz. 0 if it is none.
double hertz_in(std::string_view text) {
  text = trimmed(text);
  if (text.ends_with("hz")) text = trimmed(text.substr(0, text.size() - 2));
  if (!text.ends_with('k')) return parse_number<double>(text).value_or(0);
  // A product could miss a nominal centre by a rounding.
  return parse_number<double>(fmt::format("{}e3", trimmed(text, " k"))).value_or(0);
}

void share_out(std::vector<NamedBand>& bands) {
  constexpr double kWidestGap = 1.02;
  for (size_t i = 0; i + 1 < bands.size(); ++i) {
    if (bands[i + 1].edges.low < kWidestGap * bands[i].edges.high)
      bands[i].share.count = bands[i + 1].bins.first - bands[i].bins.first;
  }
}

double unscaled_a_weight(double hertz) {
  const auto high_pass = [&](double pole) { return 1 / (1 + std::pow(pole / hertz, 2)); };
  return std::pow(high_pass(20.598997) * (1 - high_pass(12194.217)), 2) * high_pass(107.65265) *
         high_pass(737.86223);
}

}  // namespace

double a_weight(double hertz) { return unscaled_a_weight(hertz) / unscaled_a_weight(1000); }

std::string NamedBand::name() const {
  return centre ? fmt::format("{:.7g}", *centre)
                : fmt::format("{:.0f} to {:.0f}", edges.low, edges.high);
}

NamedBand band_between(Band edges, int block, double rate) {
  return {.edges = {edges.low, std::min(edges.high, rate / 2)},
          .bins = Bins::in(edges, block, rate)};
}

void BandChoice::declare(OptionTable& options) {
  options
      .add("band", Option::Type::numbers, "Third octaves by their centres, each with its own map",
           [this](const Setting& given) { add(given); })
      .shown_as("HZ,...|LOW-HIGH|all")
      .suggest({"all"})
      .takes(Option::Count::repeated)
      .of_axes(1)
      .excludes({"frequencies"});
  options.integer("bands-per-octave", per_octave_, 0, 96, "1 is an octave, and 0 a single bin")
      .excludes({"frequencies"});
}

void BandChoice::add(const Setting& given) {
  const std::string text = lower_case(given.text());
  for (const std::string_view part : split(trimmed(text, " ()[]"), ",")) {
    if (trimmed(part) == "all") {
      has_all_ = true;
      continue;
    }
    const std::vector ends = parse_number<double>(part) ? std::vector{part} : split(part, "-:");
    const Band span{hertz_in(ends.front()), hertz_in(ends.back())};
    if (ends.size() > 2 ||
        !(span.low >= kLowestCentre && span.low <= span.high && span.high <= kHighestCentre))
      given.refuse("a centre in Hz, a list such as 1000,2000, a range such as 500-8000, or all");
    spans_.push_back(span);
  }
}

std::string BandChoice::kind() const {
  switch (per_octave_) {
    case 0: return "narrow bands";
    case 1: return "octaves";
    case 3: return "third octaves";
    default: return fmt::format("1/{} octaves", per_octave_);
  }
}

bool BandChoice::weigh_by_centre(std::vector<NamedBand>& bands) const {
  if (!is_given() || per_octave_ < 3) return false;
  for (NamedBand& band : bands) {
    // The standard's table is for the exact frequencies that nominal ones stand for.
    const double centre = band.centre.value_or(0);
    const auto third = static_cast<int>(std::lround(10 * std::log10(centre / 1000)));
    const bool is_nominal = per_octave_ == 3 && centre == nominal_centre(third, 3);
    band.gain = a_weight(is_nominal ? 1000 * std::pow(10, third / 10.0) : centre);
  }
  return true;
}

Band BandChoice::edges_of(double centre) const {
  const double half_width = std::exp2(0.5 / per_octave_);
  return {centre / half_width, centre * half_width};
}

std::vector<double> BandChoice::given_centres() const {
  std::vector<double> centres;
  for (const Band span : spans_) {
    const std::vector more =
        span.low == span.high ? std::vector{span.low} : nominal_centres(span, per_octave_);
    if (more.empty())
      throw UsageError("--band {:g}-{:g}: no band has its centre there", span.low, span.high);
    centres.insert(centres.end(), more.begin(), more.end());
  }
  return centres;
}

std::optional<int> BandChoice::longer_block(int block, double rate) const {
  constexpr double kLongestBlock = 65536;
  if (per_octave_ == 0) return std::nullopt;
  const std::vector centres = given_centres();
  const auto has_no_bin = [&](double centre) {
    const Band edges = edges_of(centre);
    return std::ceil(edges.low * block / rate) >= edges.high * block / rate;
  };
  if (std::ranges::none_of(centres, has_no_bin)) return std::nullopt;
  const Band narrowest = edges_of(std::ranges::min(centres));
  const double needed = std::min(std::ceil(rate / (narrowest.high - narrowest.low)), kLongestBlock);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(needed)));
}

// A frequency stands for the first bin from there on, as in Acoular.
std::vector<NamedBand> BandChoice::single_bins(int block, double rate) const {
  const double width = rate / block;
  std::vector<bool> is_wanted(block / 2, has_all_);
  for (const Band span : spans_) {
    const double end = span.low == span.high ? span.low + width : span.high + width * 1e-6;
    const Bins bins = Bins::in({span.low, end}, block, rate);
    std::fill_n(is_wanted.begin() + bins.first, bins.count, true);
  }
  std::vector<NamedBand> bands;
  for (int bin = 1; bin < block / 2; ++bin) {
    if (is_wanted[bin])
      bands.push_back({bin * width, {(bin - 0.5) * width, (bin + 0.5) * width}, {bin, 1}});
  }
  return bands;
}

std::vector<NamedBand> BandChoice::resolve(int block, double rate, Notices& notices) const {
  const double nyquist = rate / 2;
  const double width = rate / block;
  for (const Band span : spans_) {
    if (span.high <= nyquist) continue;
    throw UsageError(
        "--band: {:g} Hz is above the Nyquist frequency: sound at a rate of {:g} Hz ends at {:g} "
        "Hz",
        span.high, rate, nyquist);
  }
  if (per_octave_ == 0) return single_bins(block, rate);

  std::vector centres = given_centres();
  if (has_all_) {
    const Band unit = edges_of(1);
    const Band resolved{width / (unit.high - unit.low), nyquist / unit.high};
    std::ranges::copy(nominal_centres(resolved, per_octave_), std::back_inserter(centres));
    if (centres.empty())
      throw UsageError("a block of {} samples is too short for {}; raise --block or --every", block,
                       kind());
    notices.note(fmt::format("the {} start at {:g} Hz; a longer --block than {} gives lower ones",
                             kind(), std::ranges::min(centres), block));
  }
  std::ranges::sort(centres);
  centres.erase(std::unique(centres.begin(), centres.end()), centres.end());

  std::vector<NamedBand> bands;
  std::vector<double> narrow;
  for (const double centre : centres) {
    const Band edges = edges_of(centre);
    try {
      bands.push_back({centre, edges, Bins::in(edges, block, rate)});
    } catch (const UsageError& error) {
      throw UsageError("--band {:g}: {}", centre, error.what());
    }
    if (edges.high - edges.low < width) narrow.push_back(centre);
    if (edges.high <= nyquist) continue;
    notices.warn(fmt::format(
        "--band {:g}: reaches past the Nyquist frequency, and has only its part below {:g} Hz",
        centre, nyquist));
  }
  share_out(bands);
  if (!narrow.empty()) {
    notices.warn(fmt::format(
        "--band {:g}: narrower than a bin of {:.3g} Hz, so noise reads high there; raise --block",
        fmt::join(narrow, ","), width));
  }
  return bands;
}

}  // namespace headrace::beam
