#pragma once

#include "api/boundary.h"
#include "cli/requests.h"

namespace headrace::v1 {

struct detail::Request {
  std::string name;
  cli::Settings settings;
  Supplies supplies;
};

using detail::Request, detail::request_of;

Device public_device_of(const DeviceInfo& info);

}  // namespace headrace::v1
