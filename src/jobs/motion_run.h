#pragma once

#include <string>
#include <vector>

#include "filters/deinterlace/options.h"
#include "jobs/job.h"
#include "jobs/motion_outputs.h"

namespace headrace::jobs {

struct MotionArguments {
  std::vector<std::string> inputs;
  std::string events;
  std::string clips;
  std::string region_file;
  bool is_json = false;
  bool deinterlaces = false;
  // A frame for each frame, so that they keep their numbers.
  deinterlace::Options deinterlacing{.method = deinterlace::Method::bwdif,
                                     .rate = deinterlace::Rate::frame,
                                     .content = deinterlace::Content::video,
                                     .makes_preroll = true};
  motion::DetectorOptions detector;
  MotionOutputOptions outputs;
  JobOptions job;
};

// Adds those of its region file to the detector's.
void add_stored_regions(MotionArguments& arguments, const IoContext& context);

// Scans the inputs one after another on one device.
ExitStatus run_motion(MotionArguments arguments, Caller& caller);

}  // namespace headrace::jobs
