/* Waits and gaps in words. */
import { counted, formatCount, formatShare, formatTime, withoutArguments } from "./format.js";
import { Kind } from "./profile.js";
import { IntervalFlag, MarkKind, STATE_NAMES, TaskState, lengthOf, overlap } from "./tasks.js";
/** @import { Profile } from "./profile.js" */
/** @import { Interval, Mark, Stretch } from "./tasks.js" */

/** @param {Interval} interval */
export function stateText(interval) {
  const cut = interval.flags & (IntervalFlag.CUT_AT_START | IntervalFlag.CUT_AT_END);

  return `${STATE_NAMES[interval.state] ?? "short states"} for ${cut ? "at least " : ""}${formatTime(lengthOf(interval))}`;
}

/**
 * Who ended a wait; "" if that is not known.
 * @param {Profile} profile
 * @param {Interval} wait
 */
export function wakerText(profile, wait) {
  return wait.flags & IntervalFlag.BY_INTERRUPT ? "an interrupt" : profile.timeline?.wakerOf(wait)?.title ?? "";
}

/**
 * Why a wait has no waker.
 * @param {Profile} profile
 * @param {Interval} wait
 */
export function noWakerText(profile, wait) {
  if (wait.state === TaskState.RUNNABLE)
    return "It was ready to run, and waited for a CPU.";
  if (wait.flags & IntervalFlag.CUT_AT_END)
    return "It was still waiting when the recording ended.";
  return profile.timeline?.hasWakeups ? "Its wakeup is not in the recording." :
    "The recording has no wakeups: they need the privilege to sample the kernel.";
}

/**
 * Where a stack waits: the call that left the program's own code, and its caller.
 * @param {Profile} profile
 * @param {number} stack
 */
export function placeText(profile, stack) {
  const all = profile.nodes.labelsOf(stack).map(label => profile.labels[label]);
  const user = all.filter(({ kind }) => kind === Kind.USER || kind === Kind.UNNAMED);
  const own = user.findIndex(({ object }) => object !== user[0].object);

  return (user.length > 0 ? user.slice(Math.max(own - 1, 0)) : all.filter(({ text }) => !text.includes("schedule")))
    .slice(0, 3).map(({ text }) => withoutArguments(text)).join(" ← ");
}

/**
 * The shares of the states that have any time.
 * @param {number[]} times  by state
 */
export function statesText(times) {
  const all = times.reduce((sum, time) => sum + time);

  return times.flatMap((time, state) => time > 0 ? `${STATE_NAMES[state]} ${formatShare(time, all)}` : []).join(", ");
}

/**
 * What some gaps add up to, within a stretch.
 * @param {Mark[]} gaps
 * @param {Stretch} stretch
 */
export function gapTexts(gaps, stretch) {
  /** @param {number} kind */
  const sum = kind => gaps.reduce((total, gap) =>
    total + (gap.kind !== kind ? 0 : kind === MarkKind.PAUSE ? overlap(gap, stretch) : gap.count), 0);
  const lost = sum(MarkKind.LOST), throttled = sum(MarkKind.THROTTLED);
  const holes = sum(MarkKind.TRACE_GAP), paused = sum(MarkKind.PAUSE);

  return [lost && `up to ${formatCount(lost)} lost`, throttled && `throttled ${counted(throttled, "time")}`,
    holes && `${counted(holes, "gap")} in the trace`, paused && `paused for ${formatTime(paused)}`]
    .filter(text => text !== 0);
}
