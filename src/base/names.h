#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace {

constexpr std::string_view kPipeName = "-";
constexpr std::string_view kNullName = "null";
constexpr std::string_view kScreenName = "screen";

// A scheme and "://", as in "https://host/clip.ts".
bool is_url(std::string_view name);

// It can be opened again, unlike a pipe or a URL.
bool is_plain_file(const std::string& name);

// An input's name, fit to be shown and stored: a URL loses its user and password.
std::string shown_name(std::string name);

// In lower case, without the dot.
std::string extension_of(const std::string& name);

// "clip.mkv" with "2.mkv" gives "clip.2.mkv".
std::string with_extension(const std::string& name, const std::string& extension);

bool is_hdf5_extension(const std::string& extension);

// "scan.h5:/entry/data" is a file and a dataset. Any other name is a file alone.
struct DatasetName {
  std::string file;
  std::string dataset;
};
DatasetName split_dataset(const std::string& name);

// What each input's own files are called: its name, with its folder's or a number if another input
// has it too.
std::vector<std::string> labels_for(const std::vector<std::string>& inputs);

}  // namespace headrace
