// The fields that people write and the reducers read.
#pragma once

#include "reckon/controller.h"

namespace reckon::release_image {

constexpr FieldTypes kFieldTypes[] = {
    {"InternalReleaseImage.machineconfiguration.openshift.io", "spec/", "releases/-/name"},
};

}  // namespace reckon::release_image
