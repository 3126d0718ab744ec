#pragma once

#include <optional>

#include "engine/format.h"
#include "io/hdf5/library.h"

namespace headrace::hdf5 {

// 0 if there is none, or it is not one number.
int number_attribute(hid_t object, const char* name);

// Empty if there is none, or it is not one string.
std::string text_attribute(hid_t object, const char* name);

// From element_size_um, which Fiji and ilastik read and write.
std::optional<PixelSize> read_element_size(hid_t dataset);

// These need the library's lock held.
Handle text_type();
void write_text_attribute(hid_t object, const char* name, const std::string& text);
void write_numbers_attribute(hid_t object, const char* name, const std::vector<double>& numbers);

// Records how a dataset was made. The command may be empty.
void write_attributes(hid_t dataset, const std::optional<PixelSize>& pixel_size,
                      const std::string& command);
bool has_own_attributes(hid_t dataset);

}  // namespace headrace::hdf5
