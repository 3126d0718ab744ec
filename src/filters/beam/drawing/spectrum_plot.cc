#include "filters/beam/drawing/spectrum_plot.h"

#include "engine/drawing/chart.h"

namespace headrace::beam {

using namespace pictures;

struct SpectrumPlot::Chart {
  static constexpr Plane kSize{880, 260};
  // A band with next to nothing in it must not flatten the others.
  static constexpr double kMaxDecibels = 60;
  static constexpr size_t kMaxDots = 64;

  Legend legend() const { return {names, kSize.columns}; }
  int height() const { return 44 + legend().extra_height() + kSize.rows + 72; }

  void draw(Canvas& canvas, int left, int top, const std::string& unit) const {
    canvas.write(title, left, top, Align::left, 1.1 * kChartText, kChartInk);
    if (!slopes.empty()) {
      canvas.write("rings: may be the sound of a source outside the sector", left + kSize.columns,
                   top, Align::right, kChartText, kChartInk);
    }
    legend().draw(canvas, left, top + 24);
    const Box box{left, top + 44 + legend().extra_height(), kSize.columns, kSize.rows};
    const double margin = labels.empty() ? 0.01 : 0.5 / std::max(places.back(), 1.0);
    const ChartAxis across({places.front(), places.back()}, margin, box.left, box.right() - 1);
    const ChartAxis up(levels(), 0.04, box.bottom() - 1, box.top);
    draw_columns(canvas, box, labels.empty() ? across.ticks(10, 0) : labelled_ticks(across));
    draw_rows(canvas, box, up.ticks(8, 1));
    canvas.write(across.title(place_title), box.left + box.width / 2.0, box.bottom() + 38,
                 Align::centre, kChartText, kChartInk);
    canvas.write(unit, box.left - 8, box.top - 14, Align::right, kChartText, kChartInk);
    for (size_t curve = 0; curve < curves.size(); ++curve) {
      const std::vector<double>& values = curves[curve];
      const auto spot = [&](size_t i) {
        return Spot{across.pixel(places[i]), up.pixel(values[i])};
      };
      for (size_t i = 0; i < places.size(); ++i) {
        if (!(values[i] >= up.low)) continue;
        const bool is_joined = i > 0 && values[i - 1] >= up.low;
        draw_stroke(canvas, spot(is_joined ? i - 1 : i), spot(i), 0.9, curve_colour(curve));
        if (places.size() <= kMaxDots)
          draw_stroke(canvas, spot(i), spot(i), 3, curve_colour(curve));
      }
      for (const auto& [owner, i] : slopes) {
        if (owner != curve || !(values[i] >= up.low)) continue;
        draw_stroke(canvas, spot(i), spot(i), 4.5, curve_colour(curve));
        draw_stroke(canvas, spot(i), spot(i), 3, {255, 255, 255});
      }
    }
    draw_outline(canvas, box);
  }

  // Out to multiples of 5 dB.
  ValueRange levels() const {
    ValueRange range;
    for (const std::vector<double>& curve : curves) {
      for (const double level : curve) {
        if (std::isfinite(level)) range.add({level, level});
      }
    }
    if (range.is_empty()) return {0, 10};
    return {5 * std::floor(std::max(range.least, range.greatest - kMaxDecibels) / 5),
            5 * std::floor(range.greatest / 5) + 5};
  }

  ChartTicks labelled_ticks(const ChartAxis& across) const {
    int widest = 0;
    for (const std::string& label : labels)
      widest = std::max(widest, text_width(label, kChartText));
    const size_t stride = widest * labels.size() / kSize.columns + 1;
    ChartTicks ticks;
    for (size_t i = 0; i < labels.size(); ++i)
      ticks.emplace_back(std::lround(across.pixel(places[i])), i % stride == 0 ? labels[i] : "");
    return ticks;
  }

  std::string title;
  std::string place_title;
  std::vector<double> places;
  std::vector<std::string> labels;  // of the places, unless they lie on a linear scale
  std::vector<std::string> names;
  std::vector<std::vector<double>> curves;
  std::vector<std::pair<size_t, size_t>> slopes;  // a curve and a place
};

SpectrumPlot::SpectrumPlot(SectorTable table, std::string title, std::string band_kind)
    : table_(std::move(table)),
      title_(std::move(title)),
      band_kind_(std::move(band_kind)),
      energies_(table_.sectors.size(), std::vector<Reading>(table_.bands.size() + 1)),
      slope_energies_(table_.sectors.size(), std::vector<double>(table_.bands.size() + 1)),
      totals_(table_.sectors.size()) {}

void SpectrumPlot::add(const FrameInfo& window, const Readings& readings) {
  seconds_ += seconds(window.duration);
  times_.push_back(seconds(window.time + window.duration / 2));
  for (size_t sector = 0; sector < readings.size(); ++sector) {
    for (size_t band = 0; band < readings[sector].size(); ++band) {
      const Reading& reading = readings[sector][band];
      energies_[sector][band].add(reading, seconds(window.duration));
      if (reading.is_slope)
        slope_energies_[sector][band] += reading.source * seconds(window.duration);
    }
    totals_[sector].push_back(level_of(readings[sector].back().source));
  }
}

SpectrumPlot::Chart SpectrumPlot::spectra(std::string title, double Reading::*value) const {
  const std::vector<NamedBand>& bands = table_.bands;
  Chart chart{std::move(title), bands.front().centre
                                    ? fmt::format("frequency (Hz), in {}", band_kind_)
                                    : "frequency (Hz)"};
  const auto width = [](const NamedBand& band) { return band.edges.high - band.edges.low; };
  const bool is_linear =
      bands.size() > Chart::kMaxDots && width(bands.back()) < 1.001 * width(bands.front());
  for (const NamedBand& band : bands) {
    chart.places.push_back(is_linear ? band.centre.value_or(0)
                                     : static_cast<double>(chart.places.size()));
    if (is_linear) continue;
    chart.labels.push_back(band.centre >= 1000 ? fmt::format("{:.4g}k", *band.centre / 1000)
                                               : band.name());
  }
  for (size_t sector = 0; sector < energies_.size(); ++sector) {
    const double total = level_of(energies_[sector].back().*value / seconds_);
    chart.names.push_back(table_.sectors[sector].name +
                          (std::isfinite(total)
                               ? fmt::format(": total {:.1f} {}", total, table_.unit())
                               : ": silence"));
    std::vector<double>& curve = chart.curves.emplace_back();
    for (const Reading& energy : std::span(energies_[sector]).first(bands.size()))
      curve.push_back(level_of(energy.*value / seconds_));
    for (size_t band = 0; band < bands.size() && value == &Reading::source; ++band) {
      if (slope_energies_[sector][band] > energies_[sector][band].source / 2)
        chart.slopes.emplace_back(sector, band);
    }
  }
  return chart;
}

SpectrumPlot::Chart SpectrumPlot::history() const {
  Chart chart{.title = "Total source level over time",
              .place_title = "time (s)",
              .places = times_,
              .curves = totals_};
  for (const Sector& sector : table_.sectors) chart.names.push_back(sector.name);
  return chart;
}

Canvas SpectrumPlot::draw() const {
  constexpr int kLeft = 72;
  constexpr int kTop = 58;
  std::vector charts{spectra(times_.size() > 1 ? "Source level at the origin, over the whole time"
                                               : "Source level at the origin",
                             &Reading::source)};
  if (times_.size() > 1) charts.push_back(history());
  if (table_.rule != SourceRule::sum) {
    charts.push_back(spectra("Sector integral: the sum over its points, and not a source's level",
                             &Reading::integral));
  }
  Plane size{kLeft + Chart::kSize.columns + 32, kTop - 16};
  for (const Chart& chart : charts) size.rows += chart.height();
  Canvas canvas(size);
  canvas.fill({0, 0, size.columns, size.rows}, {255, 255, 255});
  canvas.write(title_, kLeft, 22, Align::left, 1.4 * kChartText, kChartInk);
  int top = kTop;
  for (const Chart& chart : charts)
    chart.draw(canvas, kLeft, std::exchange(top, top + chart.height()), table_.unit());
  return canvas;
}

}  // namespace headrace::beam
