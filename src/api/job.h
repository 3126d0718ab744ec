#pragma once

#include "api/boundary.h"
#include "cli/requests.h"

namespace headrace::v1 {

struct Job::Request {
  std::string name;
  cli::Settings settings;
  Supplies supplies;
};

const Job::Request& request_of(const Job& job);

Device public_device_of(const DeviceInfo& info);

}  // namespace headrace::v1
