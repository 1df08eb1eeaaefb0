// Sums and searches.

/** @param {number[]} numbers */
export function sum(numbers) {
    return numbers.reduce((total, number) => total + number, 0);
}

/** @param {Iterable<number>} numbers */
export function largest(numbers) {
    let most = 0;
    for (const number of numbers)
        most = Math.max(most, number);
    return most;
}

// The first of the items with the highest score, if that is above 0.
/**
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} scoreOf
 * @returns {T}
 */
export function best(items, scoreOf) {
    let found, highest = 0;
    for (const item of items) {
        const score = scoreOf(item);
        if (score > highest)
            [found, highest] = [item, score];
    }
    return found;
}

/** @param {number} number @param {number} least @param {number} most */
export function clamp(number, least, most) {
    return Math.max(least, Math.min(most, number));
}

// The first index in [0, count) of which the test holds, where it holds of all that follow; or the count.
/** @param {number} count @param {(index: number) => boolean} test */
export function firstIndex(count, test) {
    let low = 0;
    while (low < count) {
        const middle = (low + count) >> 1;
        if (test(middle))
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

// The least of 1, 2, 5, 10, 20 and so on that is not below the number.
/** @param {number} number */
export function roundStep(number) {
    const power = 10 ** Math.floor(Math.log10(number));
    return power * ([1, 2, 5].find(factor => factor * power >= number) ?? 10);
}
