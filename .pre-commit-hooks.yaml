# Files go by name alone: pre-commit has no type for .hip, and would skip as binary one that is saved as UTF-16.
- id: hipcompat-check
  name: hipcompat check
  description: Stop code that old and new HIP treat differently.
  entry: hipcompat check --force-exclude --require-tracked
  language: python
  files: &files >-
    (?x)(
      (?i:\.(c|cc|cpp|cxx|c\+\+|cppm|ixx|cu|hip|h|hh|hpp|hxx|h\+\+|cuh|hiph|inl|inc|def|ipp|tcc|tpp|txx))(\.cmake)?(\.in)?
      | \.(cmake|cmake\.in|pc\.in|mk|mak|make|sh|bzl)
      | (^|/)(CMakeLists\.txt|setup\.py|meson\.build|configure\.ac|BUILD(\.bazel)?|SCons(truct|cript)|(GNUm|M|m)akefile(\.\w+)?)
      | (^|/)(make\.inc[^/]*|Make\.\w+)
    )$
  require_serial: true

- id: hipcompat-fix
  name: hipcompat fix
  description: Rewrite code that old and new HIP treat differently, and stop what is left.
  entry: hipcompat check --force-exclude --require-tracked --fix
  language: python
  files: *files
  require_serial: true

- id: hipcompat-headers
  name: hipcompat headers
  description: Stop a commit while the generated headers in header-dir are missing, edited or out of date.
  entry: hipcompat generate --check
  language: python
  always_run: true
  pass_filenames: false
