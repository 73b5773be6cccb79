// For testing controllers on the real engine, with any test framework: Scenario and yaml().
#pragma once

#include "core/testkit/scenario.h"
#include "reckon/reckon.h"
