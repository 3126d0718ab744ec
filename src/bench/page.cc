#include "bench/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/registry.h"

namespace headrace::bench {
namespace {

constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Headrace bench</title><style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1b2128; --faint: #5d6873; --rule: #dde2e7;
  --cpu: #6b7682; --cuda: #2c8a3c; --opencl: #2569c7 }
@media (prefers-color-scheme: dark) { :root { --paper: #14181d; --ink: #e4e8ec; --faint: #98a3ae;
  --rule: #2d353e; --cpu: #98a3ae; --cuda: #62c872; --opencl: #6aa6f5 } }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem;
  background: var(--paper); color: var(--ink) }
h2 { margin: 2.2rem 0 .3rem } h2 small, summary { color: var(--faint); font-weight: normal }
table { border-collapse: collapse; display: block; overflow-x: auto }
td, th { padding: .2rem 1.2rem .2rem 0; text-align: left; border-bottom: 1px solid var(--rule) }
.number { text-align: right; font-variant-numeric: tabular-nums }
svg { width: 100%; font-size: 12.5px } text { fill: var(--ink) } .faint { fill: var(--faint) }
line { stroke: var(--rule) } .cpu { color: var(--cpu) } .cuda { color: var(--cuda) }
.opencl { color: var(--opencl) } rect { fill: currentColor }
circle, path { stroke: currentColor; stroke-width: 2; fill: var(--paper) }
path { stroke: var(--ink) }
</style></head><body><h1>Is the GPU worth it on this machine?</h1>
)";

constexpr std::string_view kKey =
    "<p>Each device's output was checked against the CPU's before it was timed. A <b>bar</b> is "
    "Headrace's pipeline, where copies and kernels overlap. A <b>ring</b> is the kernels alone, "
    "and "
    "a <b>cross</b> is the same kernels with blocking copies from ordinary memory. The scales are "
    "logarithmic, and further right is faster.</p>\n";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool is_special = std::string_view("&<>\"").find(letter) != std::string_view::npos;
    safe += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return safe;
}

std::string as_html(const Table& table) {
  std::string html = "<table>";
  for (const auto& row : table.rows) {
    html += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      const bool is_number = i >= table.first_number && i < table.end_of_numbers;
      html += fmt::format("<{0}{1}>{2}</{0}>", &row == &table.rows.front() ? "th" : "td",
                          is_number ? " class=\"number\"" : "", escaped(row[i]));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

struct ChartRow {
  std::string group;
  const Candidate* candidate = nullptr;
  Timing timing;  // with a pipeline
};

std::string chart_of(const std::vector<ChartRow>& rows, const std::string& title, int left) {
  if (rows.empty()) return "";
  constexpr int kRight = 835;
  constexpr int kRow = 17;
  double least = INFINITY;
  double most = 0;
  for (const ChartRow& row : rows) {
    for (const auto& rate : {row.timing.kernel, row.timing.blocking, row.timing.pipeline}) {
      least = std::min(least, rate.value_or(least));
      most = std::max(most, rate.value_or(most));
    }
  }
  const int first = static_cast<int>(std::floor(std::log10(least) - 0.1));
  const int last = static_cast<int>(std::ceil(std::log10(most)));
  const auto place = [&](double rate) {
    return left + (kRight - left) * (std::log10(rate) - first) / (last - first);
  };

  std::string marks;
  int y = 14;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [group, candidate, timing] = rows[i];
    const bool starts_group = i == 0 || group != rows[i - 1].group;
    y += starts_group ? kRow + 8 : kRow;
    const double rate = timing.pipeline.value();
    marks += fmt::format(R"x(<g class="{}" transform="translate(0 {})"><text y="4">{}</text>)x"
                         R"(<text class="faint" x="{}" y="4" text-anchor="end">{}</text>)"
                         R"(<rect x="{}" y="-5" width="{:.1f}" height="10"/>)"
                         R"(<text x="920" y="4" text-anchor="end">{}</text>)",
                         backend_name(candidate->device.backend), y,
                         starts_group ? escaped(group) : "", left - 8, escaped(candidate->name),
                         left, place(rate) - left, figure_text(rate));
    if (timing.kernel && timing.blocking) {
      marks += fmt::format(R"(<circle cx="{:.1f}" r="4.5"/><path d="M{:.1f} -4l8 8m0 -8l-8 8"/>)",
                           place(*timing.kernel), place(*timing.blocking) - 4);
    }
    marks += "</g>\n";
  }
  std::string scale;
  for (int power = first; power <= last; ++power) {
    const double rate = std::pow(10, power);
    scale +=
        fmt::format(R"(<line x1="{0:.1f}" x2="{0:.1f}" y1="24" y2="{1}"/>)"
                    R"(<text class="faint" x="{0:.1f}" y="18" text-anchor="middle">{2}</text>)",
                    place(rate), y + 10, power < 3 ? fmt::format("{:g}", rate) : figure_text(rate));
  }
  return fmt::format(R"(<svg viewBox="0 0 922 {}" role="img" aria-label="{}">{}{}</svg>)", y + 14,
                     escaped(title), scale, marks);
}

std::string ceiling_section(const Results& results) {
  std::vector<ChartRow> rows;
  for (const Figure& figure : results.candidates.back().ceilings) {
    for (const Candidate& candidate : results.candidates) {
      const double value = candidate.ceiling(figure.key);
      if (value > 0 && figure.unit == "GB/s")
        rows.push_back({figure.label, &candidate, {.pipeline = value}});
    }
  }
  return "<h2>Ceilings <small>GB/s</small></h2>" + chart_of(rows, "Ceilings", 400) +
         as_html(ceiling_table(results));
}

std::string job_section(const JobResult& job, const std::vector<Candidate>& candidates) {
  std::vector<ChartRow> rows;
  for (const SizeResult& size : job.sizes) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (size.timings[i].pipeline) rows.push_back({size.label, &candidates[i], size.timings[i]});
    }
  }
  const bool has_gaps = rows.size() < job.sizes.size() * candidates.size();
  return fmt::format(
      "<h2>{} <small>{} a second</small></h2><p>{}</p>{}"
      "<details{}><summary>Figures and limits</summary>{}</details>\n",
      escaped(job.name), escaped(job.unit), escaped(judge(job, candidates).text),
      chart_of(rows, job.name, 200), has_gaps ? " open" : "", as_html(job_table(job, candidates)));
}

}  // namespace

std::string results_page(const Results& results) {
  std::string page = std::string(kPageStart) + as_html(device_table(results)) + std::string(kKey);
  for (const JobResult& job : results.jobs) page += job_section(job, results.candidates);
  return page + ceiling_section(results) + "</body></html>\n";
}

}  // namespace headrace::bench
