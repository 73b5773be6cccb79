// What the reducers ask of CNPG-I plugins. Each question has the argument `plugin`: {name, address, serverName}. Its
// secret is {certificate, key, server, authority}, untouched from the plugin's Secrets.
#pragma once

#include "reckon/question.h"

namespace reckon::postgres {

// Answer: {version, capabilities, lifecycle: [{kind, operations}], reconciles: [KIND]}.
constexpr QuestionType kDescribePlugin{"postgres-plugin", QuestionType::Mode::kLive};

// Arguments also: {operation, cluster, object}. Answer: {object}. Not the plugin's patch, in which an export
// could not tell an env value by its place.
constexpr QuestionType kLifecycleHook{"postgres-plugin-lifecycle", QuestionType::Mode::kLive};

// Arguments also: {hook: Pre|Post, cluster, backup, round}. Answer: {stop}. A request to be called again is a failure.
constexpr QuestionType kReconcilerHook{"postgres-plugin-reconcile", QuestionType::Mode::kAction};

}  // namespace reckon::postgres
