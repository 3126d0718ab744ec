#pragma once

#include <limits>
#include <vector>

#include "engine/chain.h"
#include "engine/sink.h"
#include "engine/source.h"

namespace headrace {

struct Pipeline {
  Source* source = nullptr;
  std::vector<Operator*> operators;
  std::vector<Sink*> sinks;  // each gets every frame
  Buffering buffering;
  int threads = 0;  // the cores that the job may use, which bounds its readers; 0 is all
  int max_readers = std::numeric_limits<int>::max();  // unless `buffering` names their number
  // How long a live source may hold a frame while it fills a batch.
  Time latency = std::chrono::milliseconds(10);
  Observer* observer = nullptr;
  bool is_watched = false;  // somebody reads the statistics as it runs
};

// Runs the source's frames through the operators to the sinks, and finishes the sinks. Reading,
// copies, computing and writing overlap. Raising `stop` ends the input early: what was read is
// still delivered. On a failure anywhere it raises `stop` itself, leaves the sinks unfinished and
// throws the first error.
void run(const Pipeline& pipeline, Device& device, Statistics& statistics, StopFlag& stop);

}  // namespace headrace
