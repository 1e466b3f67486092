/*
 * Written by scripts/generate-event-tables. The names and encodings are those
 * that the CPU vendors contributed to Linux's tools/perf/pmu-events.
 */
case 0: return (struct builtin) { "ampereone",
#include "ampereone.inc"
};
case 1: return (struct builtin) { "ampereonex",
#include "ampereonex.inc"
};
case 2: return (struct builtin) { "emag",
#include "emag.inc"
};
case 3: return (struct builtin) { "cortex-a34",
#include "cortex-a34.inc"
};
case 4: return (struct builtin) { "cortex-a35",
#include "cortex-a35.inc"
};
case 5: return (struct builtin) { "cortex-a510",
#include "cortex-a510.inc"
};
case 6: return (struct builtin) { "cortex-a53",
#include "cortex-a53.inc"
};
case 7: return (struct builtin) { "cortex-a55",
#include "cortex-a55.inc"
};
case 8: return (struct builtin) { "cortex-a57-a72",
#include "cortex-a57-a72.inc"
};
case 9: return (struct builtin) { "cortex-a65-e1",
#include "cortex-a65-e1.inc"
};
case 10: return (struct builtin) { "cortex-a710",
#include "cortex-a710.inc"
};
case 11: return (struct builtin) { "cortex-a73",
#include "cortex-a73.inc"
};
case 12: return (struct builtin) { "cortex-a75",
#include "cortex-a75.inc"
};
case 13: return (struct builtin) { "cortex-a76",
#include "cortex-a76.inc"
};
case 14: return (struct builtin) { "cortex-a77",
#include "cortex-a77.inc"
};
case 15: return (struct builtin) { "cortex-a78",
#include "cortex-a78.inc"
};
case 16: return (struct builtin) { "cortex-x1",
#include "cortex-x1.inc"
};
case 17: return (struct builtin) { "cortex-x2",
#include "cortex-x2.inc"
};
case 18: return (struct builtin) { "neoverse-n1",
#include "neoverse-n1.inc"
};
case 19: return (struct builtin) { "neoverse-n2-v2",
#include "neoverse-n2-v2.inc"
};
case 20: return (struct builtin) { "neoverse-v1",
#include "neoverse-v1.inc"
};
case 21: return (struct builtin) { "thunderx2",
#include "thunderx2.inc"
};
case 22: return (struct builtin) { "a64fx",
#include "a64fx.inc"
};
case 23: return (struct builtin) { "hip08",
#include "hip08.inc"
};
case 24: return (struct builtin) { "alderlake",
#include "alderlake.inc"
};
case 25: return (struct builtin) { "alderlaken",
#include "alderlaken.inc"
};
case 26: return (struct builtin) { "amdzen1",
#include "amdzen1.inc"
};
case 27: return (struct builtin) { "amdzen2",
#include "amdzen2.inc"
};
case 28: return (struct builtin) { "amdzen3",
#include "amdzen3.inc"
};
case 29: return (struct builtin) { "amdzen4",
#include "amdzen4.inc"
};
case 30: return (struct builtin) { "amdzen5",
#include "amdzen5.inc"
};
case 31: return (struct builtin) { "cascadelakex",
#include "cascadelakex.inc"
};
case 32: return (struct builtin) { "elkhartlake",
#include "elkhartlake.inc"
};
case 33: return (struct builtin) { "emeraldrapids",
#include "emeraldrapids.inc"
};
case 34: return (struct builtin) { "goldmont",
#include "goldmont.inc"
};
case 35: return (struct builtin) { "goldmontplus",
#include "goldmontplus.inc"
};
case 36: return (struct builtin) { "grandridge",
#include "grandridge.inc"
};
case 37: return (struct builtin) { "graniterapids",
#include "graniterapids.inc"
};
case 38: return (struct builtin) { "icelake",
#include "icelake.inc"
};
case 39: return (struct builtin) { "icelakex",
#include "icelakex.inc"
};
case 40: return (struct builtin) { "lunarlake",
#include "lunarlake.inc"
};
case 41: return (struct builtin) { "meteorlake",
#include "meteorlake.inc"
};
case 42: return (struct builtin) { "rocketlake",
#include "rocketlake.inc"
};
case 43: return (struct builtin) { "sapphirerapids",
#include "sapphirerapids.inc"
};
case 44: return (struct builtin) { "sierraforest",
#include "sierraforest.inc"
};
case 45: return (struct builtin) { "skylake",
#include "skylake.inc"
};
case 46: return (struct builtin) { "skylakex",
#include "skylakex.inc"
};
case 47: return (struct builtin) { "snowridgex",
#include "snowridgex.inc"
};
case 48: return (struct builtin) { "tigerlake",
#include "tigerlake.inc"
};
