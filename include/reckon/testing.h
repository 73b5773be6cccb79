// For testing controllers on the real engine, with any test framework or with RECKON_CHECK.
#pragma once

#include "reckon/check.h"
#include "reckon/files.h"
#include "reckon/reckon.h"
#include "reckon/scenario.h"
