#pragma once

#include "core/testkit/scenario.h"
