// What the reducers ask of instance managers. A Pod is given as {name, uid, ip}, and each question's secret is the
// Cluster's CA certificate, untouched from its Secret.
#pragma once

#include "reckon/question.h"

namespace reckon::postgres {

// Arguments: {pods, everySeconds, electing, settling, after}. A new question starts a new round, so `after` holds
// whatever must have happened before the round began.
// Answer: {pods: {NAME: the fields of /pg/status that matter, or {error}}, behind}. `behind` lists the standbys that
// the primary does not stream to, or is far ahead of. The answer is given again when anything but an LSN changes. While
// `electing`, LSNs count too, and `steady` says that no WAL was received since the last round. While `settling`, it
// says that the answer has held for a few rounds.
constexpr QuestionType kPollInstances{"postgres-status", QuestionType::Mode::kLive};

// Answer: {fingerprint} of this process's client certificate, whose key never leaves its memory.
constexpr QuestionType kOperatorIdentity{"postgres-identity", QuestionType::Mode::kLive};

// Arguments: {pod, after}. Answer: {text} as pg_controldata prints it, or {error}.
constexpr QuestionType kControlData{"postgres-control-data", QuestionType::Mode::kLive};

// Arguments: {pod, backupName, uid, attempt}, and to start also {immediateCheckpoint, waitForArchive}. Both look before
// they act, so a further attempt is safe, and both wait out network errors.
// Answer: {beginLSN, endLSN, labelFile, spcmapFile} as far as they are known, or {error}.
constexpr QuestionType kStartBackup{"postgres-start-backup", QuestionType::Mode::kAction};
constexpr QuestionType kStopBackup{"postgres-stop-backup", QuestionType::Mode::kAction};

// Arguments: {namespace, pod, backupName, uid, attempt}. It has the instance manager begin a Backup to an object store
// or a plugin, which then writes the Backup's status itself. Answer: {}, or {error}.
constexpr QuestionType kRequestBackup{"postgres-request-backup", QuestionType::Mode::kAction};

// Arguments: {pod, token, attempt}. It waits out errors. Answer: {file}, the unfinished WAL file that was archived.
constexpr QuestionType kArchivePartialWal{"postgres-archive-partial-wal", QuestionType::Mode::kAction};

}  // namespace reckon::postgres
