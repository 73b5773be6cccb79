// What pg_controldata prints.
#pragma once

#include <string>
#include <string_view>

#include "reckon/value.h"

namespace reckon::postgres {

constexpr std::string_view kRedoFile = "Latest checkpoint's REDO WAL file";
constexpr std::string_view kRedoLocation = "Latest checkpoint's REDO location";
constexpr std::string_view kCheckpointTimeline = "Latest checkpoint's TimeLineID";

// One line of it, or absent.
Value control_field(const Value& text, std::string_view name);
bool is_shut_down(const Value& text);

// Says where a demoted Cluster's WAL ends, so that the one to be promoted can wait until it has all of it.
std::string promotion_token(const Value& text);
bool is_promotion_token(std::string_view token);

}  // namespace reckon::postgres
