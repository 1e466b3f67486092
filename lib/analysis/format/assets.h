/* The files of page/, which assets.cmake embeds. */
#ifndef ANALYSIS_FORMAT_ASSETS_H
#define ANALYSIS_FORMAT_ASSETS_H

/* Holds {{style}}, {{profile}}, {{data}} and {{script}}, in that order. */
extern const char asset_page[];
extern const char asset_style[];
extern const char asset_script[];

#endif
