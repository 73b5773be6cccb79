// What is wrong with an object, by one version of it.
#pragma once

#include <string>

#include "reckon/key.h"

namespace reckon::diagnosis {

// "in CrashLoopBackOff (OOMKilled)", "1 of 3 ready", "Ready is False: NoPrimary"; or "" if it shows no trouble.
std::string trouble_in(const Key& key, const Value& object);

// The same, by its conditions and its phase alone.
std::string bad_condition_in(const Value& object);

}  // namespace reckon::diagnosis
