#include "filters/beam/spectra/sector_table.h"

#include <cmath>

namespace headrace::beam {
namespace {

constexpr int kSectorTableVersion = 1;
constexpr int kBandColumn = 13;

std::string level_text(double mean_square, int decimals, std::string_view silence) {
  return mean_square > 0 ? fmt::format("{:.{}f}", level_of(mean_square), decimals)
                         : std::string(silence);
}

size_t column_width(const Sector& sector) { return std::max<size_t>(sector.name.size() + 3, 20); }

// The bands, and after several their total.
size_t row_count(const std::vector<NamedBand>& bands) {
  return bands.size() + (bands.size() > 1 ? 1 : 0);
}

std::string json_list(const auto& items, const auto& text_of) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), text_of);
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string band_fields(const std::vector<NamedBand>& bands) {
  const auto edges = [&](double Band::*edge) {
    return json_list(
        bands, [&](const NamedBand& band) { return fmt::format("{:.6g}", band.edges.*edge); });
  };
  return fmt::format(
      R"("band_hz": {}, "low_hz": {}, "high_hz": {})",
      json_list(bands, [](const NamedBand& band) { return band.centre ? band.name() : "null"; }),
      edges(&Band::low), edges(&Band::high));
}

}  // namespace

double level_of(double mean_square) { return 10 * std::log10(mean_square / kHearingThreshold); }

std::string SectorTable::text_heading() const {
  std::string text;
  std::string names = fmt::format("{:{}}", "", kBandColumn + (has_times ? 10 : 0));
  std::string kinds =
      fmt::format("{}{:>{}}", has_times ? "  time (s)" : "", "band (Hz)", kBandColumn);
  for (size_t i = 0; i < sectors.size(); ++i) {
    const size_t width = column_width(sectors[i]);
    text += fmt::format("{}: {}; {}\n", sectors[i].name, sectors[i].describe(),
                        counted(points[i], "point"));
    names += fmt::format("{:>{}} ", sectors[i].name, width);
    kinds += fmt::format("{:>{}} ", "integral  source", width);
  }
  return fmt::format("{}\n{}\n{}\n", text, names, kinds);
}

std::string SectorTable::text_rows(const FrameInfo& window, const Readings& readings) const {
  std::string text;
  for (size_t row = 0; row < row_count(bands); ++row) {
    if (has_times) text += fmt::format("{:10.3f}", seconds(window.time));
    text += fmt::format("{:>{}}", row < bands.size() ? bands[row].name() : "total", kBandColumn);
    for (size_t i = 0; i < sectors.size(); ++i) {
      const Reading& reading = readings[i][row];
      text += fmt::format("{:>{}}{:>8}{}", level_text(reading.integral, 2, "-"),
                          column_width(sectors[i]) - 8, level_text(reading.source, 2, "-"),
                          reading.is_slope ? '*' : ' ');
    }
    text += '\n';
  }
  return text;
}

std::string SectorTable::text_footing(bool has_slopes) const {
  return fmt::format(
      "\nIn {} re 20 uPa. integral: the sum over the sector's points{}.\n"
      "source: the level at the origin of a source in the sector{}.\n{}",
      unit(), rule == SourceRule::sum ? "" : ", which grows with their number",
      rule == SourceRule::sum    ? ", which for this method is that sum"
      : rule == SourceRule::peak ? ", which for this method is its peak"
                                 : "",
      has_slopes
          ? "*: the map rises beyond the sector's edge, so this may be another source's sound.\n"
          : "");
}

std::string SectorTable::csv_heading() const {
  std::string line = fmt::format("{}band_hz,low_hz,high_hz", has_times ? "time_s," : "");
  for (const Sector& sector : sectors)
    line +=
        fmt::format(",{0}_integral_{1},{0}_source_{1}", sector.name, is_a_weighted ? "dba" : "db");
  return line + ",version\n";
}

std::string SectorTable::csv_rows(const FrameInfo& window, const Readings& readings) const {
  std::string text;
  for (size_t row = 0; row < row_count(bands); ++row) {
    if (has_times) text += fmt::format("{:.6f},", seconds(window.time));
    const bool is_band = row < bands.size();
    const Band edges = is_band ? bands[row].edges : total_edges;
    text +=
        fmt::format("{},{:.6g},{:.6g}", is_band && bands[row].centre ? bands[row].name() : "total",
                    edges.low, edges.high);
    for (const std::vector<Reading>& sector : readings) {
      const Reading& reading = sector[row];
      text += fmt::format(",{},{}", level_text(reading.integral, 3, ""),
                          level_text(reading.source, 3, ""));
    }
    text += fmt::format(",{}\n", kSectorTableVersion);
  }
  return text;
}

std::string SectorTable::json_lines(const FrameInfo& window, const Readings& readings) const {
  std::string text;
  for (size_t i = 0; i < sectors.size(); ++i) {
    const std::span of_bands(readings[i].data(), bands.size());
    const auto levels = [&](std::string_view name, double Reading::*value) {
      const auto level = [&](const Reading& one) { return level_text(one.*value, 3, "null"); };
      return fmt::format(R"("{0}_db": {1}, "total_{0}_db": {2})", name, json_list(of_bands, level),
                         level(readings[i].back()));
    };
    text += fmt::format(
        R"({{"version": {}, "time_s": {:.6f}, "duration_s": {:.6f}, "sector": "{}", "points": {}, "weighting": "{}", {}, {}, {}, "is_slope": {}}})"
        "\n",
        kSectorTableVersion, seconds(window.time), seconds(window.duration), sectors[i].name,
        points[i], is_a_weighted ? 'A' : 'Z', band_fields(bands),
        levels("integral", &Reading::integral), levels("source", &Reading::source),
        json_list(of_bands, [](const Reading& one) { return one.is_slope ? "true" : "false"; }));
  }
  return text;
}

std::string bands_json(const std::vector<NamedBand>& bands) {
  return fmt::format("{{\"version\": {}, {}}}\n", kSectorTableVersion, band_fields(bands));
}

}  // namespace headrace::beam
