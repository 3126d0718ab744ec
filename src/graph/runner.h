#pragma once

#include "graph/caller.h"
#include "graph/filter_chain.h"

namespace headrace::graph {

struct Request {
  std::vector<Step> steps;
  Settings settings;               // of the whole job
  std::vector<std::string> names;  // any inputs, and then any output
  Use use = Use::names;
  // With Use::ends, each takes the place of a name.
  std::shared_ptr<Source> source;
  std::shared_ptr<Sink> sink;
};

// Runs a chain from its input to its output. Throws Error.
ExitStatus run(const Request& request, Caller& caller);

struct Probe {
  StreamFormat format;
  std::optional<int64_t> frames;  // may be an estimate
};

// What a program's own operator would get from this file.
Probe probe(const std::string& file, Caller& caller);

}  // namespace headrace::graph
