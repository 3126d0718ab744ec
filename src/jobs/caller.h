#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/notices.h"
#include "engine/source.h"
#include "engine/statistics.h"
#include "io/output_file.h"
#include "io/supplies.h"
#include "view/server.h"

namespace headrace::jobs {

enum ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kDamagedInput = 3 };

// Who asked for a job: a person at a terminal, or a program through the library.
class Caller {
 public:
  virtual ~Caller() = default;

  // The caller raises it to end the job early. So does a run that fails.
  virtual StopFlag& stop() = 0;
  // If the caller did: as in "interrupted by SIGINT".
  virtual std::optional<std::string> interruption() const = 0;
  // Any thread may call it.
  virtual void tell(const std::string& line) = 0;
  // Shows the progress for as long as the result is kept.
  virtual std::shared_ptr<void> follow(const Statistics& /*statistics*/,
                                       const StreamFormat& /*input*/,
                                       std::optional<int64_t> /*frames*/) {
    return nullptr;
  }
  // Null if the caller shows no pages.
  virtual std::unique_ptr<view::Server> serve(const view::Options& /*options*/,
                                              view::Session& /*session*/) {
    return nullptr;
  }
  // Where printed results go in place of standard output.
  virtual std::string* findings() { return nullptr; }

  Supplies supplies;
  ExitStatus status = kDone;
};

// A job's results as text.
class Printout {
 public:
  Printout(Caller& caller, const OutputPolicy& policy) : findings_(caller.findings()) {
    if (findings_ == nullptr) out_.emplace("-", policy);
  }

  void write(std::string_view text) {
    if (out_) return out_->write(text);
    findings_->append(text);
  }
  void commit() {
    if (out_) out_->commit();
  }

 private:
  std::string* findings_;
  std::optional<OutputFile> out_;
};

}  // namespace headrace::jobs
