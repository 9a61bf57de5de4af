// Turns an error's stack into the `StackFrame`s of crash.py, in source lines where there is a map.

import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { format } from 'node:util';

import { wellFormed } from './pipe.mjs';

const OUR_FOLDER = dirname(fileURLToPath(import.meta.url));
const CALL = /^\s+at (?:async )?(?:(.*?) \()?((?:file:|wasm:|\/|[A-Z]:).*?)(?::(\d+):(\d+))?\)?$/;
const INLINE_MAP = /\/\/# sourceMappingURL=data:[^,]*;base64,(\S+)\s*$/;
const LONGEST_LINE = 160;
const LONG_NAME = /[A-Za-z_$][\w$]{2,}/g;
const COMMAND_NAME = /["'`]\/[\w-]+["'`]/g;
const NEAR_WORDS = 3;

/** @typedef {{root: string, engine: string, manifest: string}} Folders */
/** @typedef {{name: string, url: string, line: number, column: number}} Call */

/**
 * Anything can be thrown, and a core throws plain strings.
 * @param {unknown} error @param {Folders} folders @param {string[]} log
 */
export function describeError(error, folders, log) {
  if (!(error instanceof Error)) return { message: wellFormed(format(error)) };
  // A panic in a core is only "unreachable", after a hook has printed its message.
  const panic = log.findLast(line => line.startsWith('panicked at'))?.split('\n\n')[0];
  const message = panic ? `${error}: ${panic}` : String(error);
  return { message: wellFormed(message), stack: describeCalls(callsOf(error), folders) };
}

/** @param {Error} error @returns {Call[]} */
export function callsOf(error) {
  return String(error.stack)
    .split('\n')
    .map(line => CALL.exec(line))
    .filter(parts => parts !== null)
    .map(([, name, url, line, column]) => ({
      name: name ?? '',
      url,
      line: Number(line ?? 0),
      column: Number(column ?? 0),
    }));
}

/** The line and column of a character in a file. @param {string} url @param {number} offset */
export function placeAt(url, offset) {
  const lines = load(url).text.slice(0, offset).split('\n');
  return { url, line: lines.length, column: lines[lines.length - 1].length + 1 };
}

/** Leaves out Node's calls and our own. @param {Call[]} calls @param {Folders} folders */
export function describeCalls(calls, folders) {
  return calls.flatMap(({ name, url, line, column }) => {
    if (url.startsWith('wasm:')) {
      return [{ function: name, file: 'the game core', line: 0, column: 0, code: '', owner: 'game' }];
    }
    const path = url.startsWith('file:') ? fileURLToPath(url) : url;
    if (!line || path.startsWith('node:') || path.startsWith(OUR_FOLDER)) return [];
    const place = inSource(path, line, column);
    const text = place.lines[place.line - 1] ?? '';
    const from = text.length > LONGEST_LINE ? Math.max(place.column - LONGEST_LINE / 2, 0) : 0;
    const inEngine = place.path.startsWith(folders.engine + sep);
    const file = relative(inEngine ? folders.engine : folders.root, place.path).replaceAll(sep, '/');
    return [
      {
        function: name,
        file: inEngine ? `vimp-engine/${file}` : file,
        line: place.line,
        column: place.column,
        code: wellFormed(text.slice(from, from + LONGEST_LINE).trim()),
        owner: inEngine ? 'engine' : 'game',
        ...fingerprint(name, load(path).lines, line, column),
        bundled: dirname(place.path) === dirname(folders.manifest),
      },
    ];
  });
}

/**
 * What tells a place from others, and stays the same when the game is built again: the names that
 * no minifier changes. `scope` is the function, and `words` stand round the place in its statement.
 * @param {string} name @param {string[]} lines @param {number} line @param {number} column
 */
function fingerprint(name, lines, line, column) {
  const text = lines[line - 1] ?? '';
  const [before, after] = [text.slice(0, column - 1), text.slice(column - 1)];
  const wordsIn = (/** @type {string} */ code) => code.match(LONG_NAME) ?? [];
  const left = wordsIn(before.slice(-LONGEST_LINE).split(/[;{}]/).at(-1) ?? '').slice(-NEAR_WORDS);
  const right = wordsIn(after.slice(0, after.search(/[;{}]|$/))).slice(0, NEAR_WORDS);
  let scope = wordsIn(name.replace(/ \[as .*|.*\./g, ''))[0] ?? '';
  if (scope === 'handler') {
    const commands = [...lines.slice(0, line - 1), before].join('\n').match(COMMAND_NAME);
    scope = commands?.at(-1)?.slice(1, -1) ?? scope;
  }
  return { scope, words: `${left.join(' ')} > ${right.join(' ')}` };
}

/** @param {string} path @param {number} line @param {number} column */
function inSource(path, line, column) {
  const { lines, sourceMap } = load(path);
  const entry = sourceMap?.findEntry(line - 1, column - 1);
  if (!sourceMap || !entry || !('originalSource' in entry)) return { path, line, column, lines };
  const { sourceRoot, sources, sourcesContent } = sourceMap.payload;
  const source = resolve(dirname(path), sourceRoot ?? '', entry.originalSource);
  const text = sourcesContent?.[sources.indexOf(entry.originalSource)] ?? read(source);
  return {
    path: source,
    line: entry.originalLine + 1,
    column: entry.originalColumn + 1,
    lines: text.split('\n'),
  };
}

/** @type {Map<string, {text: string, lines: string[], sourceMap?: SourceMap}>} */
const scripts = new Map();

/** A script with its source map, if it has one. @param {string} path */
function load(path) {
  let script = scripts.get(path);
  if (!script) {
    const text = read(path);
    const inline = INLINE_MAP.exec(text)?.[1];
    script = { text, lines: text.split('\n') };
    scripts.set(path, script);
    try {
      const json = inline ? Buffer.from(inline, 'base64').toString() : read(`${path}.map`);
      script.sourceMap = new SourceMap(JSON.parse(json));
    } catch {
      // It has none.
    }
  }
  return script;
}

/** @param {string} path @returns {string} Empty for a file that cannot be read. */
function read(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
