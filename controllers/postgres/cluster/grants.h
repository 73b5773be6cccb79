#pragma once

#include "reckon/controller.h"

namespace reckon::postgres {

// All that the Roles of Clusters and Poolers allow.
constexpr Grant kGrants[] = {
    {"", "configmaps,secrets", "get,watch"},
    {"", "events", "create,patch"},
    {"coordination.k8s.io", "leases", "get,update"},
    {"postgresql.cnpg.io", "clusters,failoverquorums", "get,list,watch"},
    {"postgresql.cnpg.io", "poolers", "get,watch"},
    {"postgresql.cnpg.io", "clusters/status,failoverquorums/status,poolers/status", "get,patch,update,watch"},
    {"postgresql.cnpg.io", "backups", "delete,get,list"},
    {"postgresql.cnpg.io", "databaseroles,databases,publications,subscriptions", "get,list,update,watch"},
    {"postgresql.cnpg.io",
     "backups/status,databaseroles/status,databases/status,publications/status,subscriptions/status",
     "get,patch,update"},
};

}  // namespace reckon::postgres
