/* Finds the file behind an image, and makes sure that it is the right one. */
#ifndef ANALYSIS_MACHINE_IMAGE_FILE_H
#define ANALYSIS_MACHINE_IMAGE_FILE_H

#include "analysis/machine/image.h"

/* Its file, if one of the very build that was mapped can be found; or NULL. */
struct binary *image_binary(struct image *image);

#endif
