#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::fuzz {

std::vector<std::string> y4m_seeds();
std::vector<std::string> npy_seeds();
std::vector<std::string> npz_seeds();
std::vector<std::string> mrc_seeds();
std::vector<std::string> cbf_seeds();
std::vector<std::string> edf_seeds();
std::vector<std::string> zarr_seeds();
std::vector<std::string> description_seeds();
std::vector<std::string> chunk_seeds();
std::vector<std::string> wave_seeds();
std::vector<std::string> crop_seeds();
std::vector<std::string> audio_frame_seeds();
std::vector<std::string> bitstream_seeds();
std::vector<std::string> geometry_seeds();
std::vector<std::string> calibration_seeds();
std::vector<std::string> preset_seeds();
std::vector<std::string> region_file_seeds();
std::vector<std::string> region_flag_seeds();
std::vector<std::string> scene_seeds();
std::vector<std::string> expression_seeds();
std::vector<std::string> kernel_seeds();

std::string npy_file(std::string_view descr, std::string_view shape, std::string_view values,
                     bool is_fortran_order = false);

// A changed archive would only fail its checksum, so the npz target takes the members and packs
// them itself. Each is this mark, its name, a colon and its bytes.
constexpr std::string_view kMemberMark = "@@";
std::string npz_member(std::string_view name, std::string_view shape,
                       const std::vector<int8_t>& values);
// The members `format` and `shape`.
std::string npz_start(std::string_view format, int8_t rows, int8_t columns);

// Two channels of 16 bits. `chunks` go before the samples.
std::string wave_file(std::string_view chunks, std::string_view samples);

}  // namespace headrace::fuzz
