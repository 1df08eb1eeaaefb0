// The data that the command wrote into the page. written.d.ts describes it.

/** @type {PageData} */
export const data = JSON.parse(document.getElementById("data").textContent);

// A copy of a blank is quicker to make and to read than an object that grows field by field.
const BLANKS = data.layouts.map(({type, fields}) =>
                                    Object.fromEntries([["type", type], ...fields.map(name => [name, 0])]));

/**
 * Gives a record its fields' names back. See SP_HTML_RECORD in document.h.
 * @template T
 * @param {Packed<T>} packed
 * @returns {T} null for an absent record
 */
export function unpack(packed) {
    if (!packed)
        return null;
    const [layout] = packed, {fields} = data.layouts[layout], record = {...BLANKS[layout]};
    for (let i = 1; i < packed.length; i++)
        record[fields[i - 1]] = packed[i];
    return /** @type {T} */ (record);
}

/** @param {Table<Packed<Cell>>} table @returns {Table} */
export function readTable(table) {
    return {...table, columns: table.columns.map(column => ({...column, cells: column.cells.map(unpack)}))};
}

export const TABLES = data.tables.map(readTable);
