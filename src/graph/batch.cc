#include "graph/batch.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/names.h"
#include "base/text.h"
#include "graph/input.h"
#include "graph/job_files.h"

namespace headrace::graph {
namespace {

constexpr int kBatchFindingsVersion = 1;

using State = BatchEntry::State;

// The samples in its range. Zero if it states no length, or cannot be read.
double work_of(const BatchEntry& entry, Media takes, Job& job) {
  Notices unheard([](Severity, const std::string&) {});
  try {
    const JobInput input(job, takes, {.files = entry.files(), .wants_times = true}, unheard);
    const auto frame_bytes = static_cast<double>(input.format().frame_bytes());
    if (const std::optional<FrameRange>& range = input.counted_range())
      return frame_bytes *
             static_cast<double>(range->count_in(input.expected_frames()).value_or(0));
    const Rational rate = input.format().rate;
    const int64_t end =
        std::min(input.expected_frames().value_or(0),
                 input.range().has_end() ? frames_before(input.range().end, rate) : INT64_MAX);
    return static_cast<double>(
               std::max<int64_t>(end - frames_before(input.range().start, rate), 0)) *
           frame_bytes;
  } catch (const Error&) {
    return 0;
  }
}

// An input of unknown length counts as an average one.
std::vector<double> work_of(const std::vector<const BatchEntry*>& entries, Media takes, Job& job) {
  std::vector<double> work;
  work.reserve(entries.size());
  for (const BatchEntry* entry : entries)
    work.push_back(job.is_stopped() ? 0 : work_of(*entry, takes, job));
  const auto known = static_cast<double>(std::ssize(work) - std::ranges::count(work, 0.0));
  std::ranges::replace(work, 0.0, known > 0 ? std::reduce(work.begin(), work.end()) / known : 1.0);
  return work;
}

// It may be somebody's only copy of something.
void set_cut_off_file_aside(const std::string& output, Notices& notices) {
  const std::string extension = std::filesystem::path(output).extension();
  std::string name = with_extension(output, fmt::format("partial{}", extension));
  for (int number = 2; std::filesystem::exists(name); ++number)
    name = with_extension(output, fmt::format("partial{}{}", number, extension));
  std::filesystem::rename(output, name);
  notices.warn(
      fmt::format("{}: is no whole video, so it is moved to {} and made again", output, name));
}

class BatchRunner {
 public:
  BatchRunner(const Batch& batch, Job& job) : batch_(batch), job_(job) {
    for (const BatchEntry& entry : batch.entries) {
      if (entry.state != State::finished) pending_.push_back(&entry);
    }
  }

  Summary list() {
    constexpr std::array kWords{"to do", "finished", "cut off"};
    JobFiles files(job_);
    const bool is_for_person = job_.caller().findings() == nullptr;
    const std::unique_ptr<TextOutput> out = is_for_person ? files.open_findings() : nullptr;
    for (const BatchEntry& entry : batch_.entries) {
      const char* word = kWords.at(static_cast<size_t>(entry.state));
      record(entry, word);
      if (out) out->write(fmt::format("{:<10}{} -> {}\n", word, entry.input, entry.output));
    }
    if (out) out->commit();
    return {fmt::format("{} of {} to do", pending_.size(), counted(batch_.entries.size(), "file"))};
  }

  Summary run(const std::function<Summary(const BatchEntry&)>& run_one) {
    for (const BatchEntry& entry : batch_.entries) {
      if (entry.state != State::finished) continue;
      job_.tell(fmt::format("{}: skipped, as {} is finished", entry.input, entry.output));
      record(entry, "skipped");
    }
    work_ = work_of(pending_, batch_.takes, job_);
    const Clock::time_point start = Clock::now();
    for (size_t i = 0; i < pending_.size() && !job_.is_stopped(); ++i) {
      const BatchEntry& entry = *pending_[i];
      const Portion portion = portion_of(i);
      job_.turn_to(entry.files().front(), portion);
      job_.tell(fmt::format("[{}/{}] {} -> {}{}", i + 1, pending_.size(), entry.input, entry.output,
                            time_left(portion.done_before, Clock::now() - start)));
      try {
        if (entry.state == State::cut_off) set_cut_off_file_aside(entry.output, job_.io().notices);
        make_folder_for(split_dataset(entry.output).file);
        make_folder_for(entry.comparison);
        const Summary summary = run_one(entry);
        job_.io().ending->throw_if_failed();
        record(entry, job_.is_stopped() ? "interrupted" : "done");
        if (job_.is_stopped()) break;
        ++done_;
        job_.tell(fmt::format("  {:<10}{}", "done", summary.text));
      } catch (const std::exception&) {
        job_.forget_unreadable_input();
        if (job_.has_failed_to_open_device() || job_.is_stopped()) throw;
        work_[i] = 0;
        fail(entry, failure_text());
      }
    }
    if (failed_.size() == batch_.entries.size())
      throw Error("{} of {} failed: {}", failed_.size(), counted(failed_.size(), "input"),
                  fmt::join(failed_, ", "));
    return {tally()};
  }

 private:
  Portion portion_of(size_t index) const {
    const double all = std::reduce(work_.begin(), work_.end());
    return {std::reduce(work_.begin(), work_.begin() + static_cast<ptrdiff_t>(index)) / all,
            work_[index] / all};
  }

  static std::string time_left(double done, Time taken) {
    if (done <= 0) return "";
    const std::string left =
        short_clock_text(std::chrono::ceil<std::chrono::seconds>(taken * ((1 - done) / done)));
    return fmt::format(" ({:.0f}% done, {} left)", 100 * done, left);
  }

  void fail(const BatchEntry& entry, const std::string& cause) {
    const std::string error =
        cause.starts_with(entry.input) ? cause : fmt::format("{}: {}", entry.input, cause);
    job_.report_failed_input(error);
    record(entry, "failed", error);
    failed_.push_back(entry.input);
  }

  void record(const BatchEntry& entry, const char* status, const std::string& error = "") {
    std::string* findings = job_.caller().findings();
    if (findings == nullptr) return;
    nlohmann::ordered_json line{{"version", kBatchFindingsVersion},
                                {"input", entry.input},
                                {"output", entry.output},
                                {"status", status}};
    if (!entry.comparison.empty()) line["compare"] = entry.comparison;
    if (!error.empty()) line["error"] = error;
    *findings += json_text(line) + '\n';
  }

  std::string tally() const {
    std::string text = fmt::format("{} of {} done", done_, counted(batch_.entries.size(), "file"));
    if (const size_t skipped = batch_.entries.size() - pending_.size(); skipped > 0)
      text += fmt::format(", {} skipped", skipped);
    if (!failed_.empty())
      text += fmt::format(", {} failed ({})", failed_.size(), fmt::join(failed_, ", "));
    return text;
  }

  const Batch& batch_;
  Job& job_;
  std::vector<const BatchEntry*> pending_;
  std::vector<double> work_;  // of each of those
  size_t done_ = 0;
  std::vector<std::string> failed_;
};

}  // namespace

void make_folder_for(const std::string& output) {
  const std::filesystem::path folder = std::filesystem::path(output).parent_path();
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (failure) throw Error("{}: cannot be made: {}", folder.string(), failure.message());
}

Summary run_batch(const Batch& batch, Job& job,
                  const std::function<Summary(const BatchEntry&)>& run) {
  constexpr size_t kMaxNamed = 5;
  if (const std::span others = batch.passed_over; !others.empty()) {
    job.io().notices.note(
        fmt::format("passed over {} with no video: {}{}", counted(others.size(), "file"),
                    fmt::join(others.first(std::min(others.size(), kMaxNamed)), ", "),
                    others.size() > kMaxNamed ? ", ..." : ""));
  }
  BatchRunner runner(batch, job);
  return job.options().only_lists ? runner.list() : runner.run(run);
}

}  // namespace headrace::graph
