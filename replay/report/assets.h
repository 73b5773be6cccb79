// The files in page/, compiled in by cmake/embed_page.cmake.
#pragma once

#include <string_view>

namespace reckon {

std::string_view page_markup();
std::string_view page_styles();
std::string_view page_script();

}  // namespace reckon
