// What the commands that ask about objects in a history share.
#pragma once

#include "adapters/cli/source_flags.h"
#include "replay/lookup.h"
#include "replay/timeline.h"

namespace reckon {

constexpr Flag kQueryNamespaceFlag{"namespace", "NAME", "Look only in this namespace (default: all)", 'n'};
constexpr Flag kQueryAllNamespacesFlag{"all-namespaces", "", "Look in all namespaces, whatever -n says", 'A'};
constexpr Flag kQueryClusterFlag{"cluster", "SECRET",
                                 "Look only in the workload cluster behind this NAMESPACE/SECRET/KEY"};
constexpr Flag kQueryOutputFlag{"output", "text|json|yaml", "The form of the result", 'o'};

// `flags`, and those that pick objects and open a source.
std::vector<Flag> with_query_flags(std::vector<Flag> flags);

// From the operands after SOURCE: nothing, KIND, KIND NAME or KIND/NAME.
Result<ObjectQuery> object_query(const Arguments& arguments);

// The one object that the operands name. If the history never had it, that is said and the key is absent.
Result<Key> named_object(const Arguments& arguments, const LogReader& log, const State& state);

// SOURCE and the flags that open it, quoted for a command that the user is told to run.
std::string source_words(const Arguments& arguments);

Masking masking_for(const Arguments& arguments);

// Colour if standard output is a terminal and NO_COLOR is not set.
Palette output_palette();

// Prints the value and returns true if -o asks for JSON or YAML.
bool print_structured(const Arguments& arguments, const Value& value);

// A remark on standard error.
void remark(std::string_view text);

}  // namespace reckon
