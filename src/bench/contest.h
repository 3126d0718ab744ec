#pragma once

#include "backend/registry.h"
#include "bench/results.h"
#include "bench/trial.h"

namespace headrace::bench {

// What bounds any job on this device, each timed for about `seconds`. Throws Error if a kernel
// gives a wrong result.
std::vector<Figure> measure_ceilings(Device& device, double seconds, const StopFlag& interrupted);

// Times jobs on several devices, one at a time.
class Contest {
 public:
  using Reporter = std::function<void(const std::string&)>;

  // It starts with the CPU, on `threads` (0: all) and on one. A run takes about `seconds`.
  Contest(int threads, double seconds, const StopFlag& interrupted, Reporter show_progress);

  // Measures the ceilings of a device that took `start_seconds` to open.
  void enter(std::unique_ptr<Device> device, double start_seconds);
  // Enters each device of the CUDA and OpenCL back ends that the request allows. Returns why any
  // could not be; throws Error instead if it was named.
  std::vector<std::string> enter_devices(const DeviceRequest& request);
  void run(const JobPlan& plan);

  const Results& results() const { return results_; }

 private:
  void add(std::string name, std::unique_ptr<Device> device, int threads, double start_seconds);
  Timing time(const Case& job, size_t candidate, const Outcome& check, SizeResult& size) const;
  Outcome attempt(const Case& job, size_t candidate, Trial trial) const;

  int threads_;
  double seconds_;
  const StopFlag& interrupted_;
  Reporter show_progress_;
  Results results_;
  std::vector<std::pair<std::unique_ptr<Device>, int>> devices_;  // with their threads
};

}  // namespace headrace::bench
