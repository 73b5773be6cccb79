#pragma once

#include "core/base/function_ref.h"
#include "replay/import/fact.h"
#include "replay/import/inputs.h"

namespace reckon {

// Hands on the facts in one file, whatever its format, and says in the summary what it read and left out.
void read_entries(const Input& input, ImportSummary& summary, FunctionRef<void(Fact)> emit);

}  // namespace reckon
