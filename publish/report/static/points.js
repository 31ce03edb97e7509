// A share as points out of 100, rounded as `_points` in site.py rounds those on the written pages.
"use strict";

const points = (share) => (share === null ? "–" : ((100 + 1e-9) * share).toFixed(1).replace("-", "−"));
