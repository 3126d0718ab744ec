#pragma once

#include <memory>
#include <string>

#include "view/viewer.h"

namespace headrace::view {

class Session;

// Serves a session's page for as long as it exists.
class Server {
 public:
  virtual ~Server() = default;

  // With the secret that every request must have.
  virtual std::string address() const = 0;
  virtual bool is_local() const = 0;
};

// Throws Error if it cannot listen there.
std::unique_ptr<Server> serve(const Options& options, Session& session);

}  // namespace headrace::view
