// For testing controllers on the real engine, with any test framework: Scenario and yaml().
#pragma once

#include "reckon/reckon.h"
#include "reckon/scenario.h"
