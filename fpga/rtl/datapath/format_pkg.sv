// The number formats, and how each sizes its exact state. docs/reference/state.md is the specification.

package format_pkg;

  // The values are the codes in states and frames.
  typedef enum logic [2:0] {
    F64      = 3'd1,
    F32      = 3'd2,
    F16      = 3'd3,
    BF16     = 3'd4,
    Posit32  = 3'd5,
    BPosit32 = 3'd6
  } format_e;

  typedef enum logic [1:0] {
    Nearest,
    Down,
    Up,
    TowardZero
  } rounding_e;

  // What a state accumulates: values of a format, or products of two.
  typedef struct packed {
    format_e format;
    logic    dot;
  } layout_t;

  // Each bit says that some term was of a sort, so flags merge by OR.
  typedef struct packed {
    logic not_minus_zero;
    logic not_plus_zero;
    logic minus_infinity;
    logic plus_infinity;
    logic nan;
  } flags_t;

  // A power of two, wide enough for any bit of any state.
  typedef logic signed [12:0] exponent_t;

  function automatic logic is_posit(format_e format);
    return format == Posit32 || format == BPosit32;
  endfunction

  // A value has 2 to this power bytes.
  function automatic logic [2:0] value_size_log2(format_e format);
    case (format)
      F64:       return 3'd3;
      F16, BF16: return 3'd1;
      default:   return 3'd2;
    endcase
  endfunction

  function automatic logic [2:0] term_size_log2(layout_t layout);
    return value_size_log2(layout.format) + 3'(layout.dot);
  endfunction

  // Every finite value is a multiple of 2 to this power.
  function automatic exponent_t value_quantum(format_e format);
    case (format)
      F64:     return -13'sd1074;
      F32:     return -13'sd149;
      F16:     return -13'sd24;
      BF16:    return -13'sd133;
      Posit32: return -13'sd120;
      default: return -13'sd212;
    endcase
  endfunction

  function automatic exponent_t term_quantum(layout_t layout);
    return value_quantum(layout.format) <<< layout.dot;
  endfunction

  // 32-bit words in a state's integer.
  function automatic logic [7:0] state_words(layout_t layout);
    case (layout.format)
      F64:     return layout.dot ? 8'd134 : 8'd68;
      F32:     return layout.dot ? 8'd20 : 8'd11;
      F16:     return layout.dot ? 8'd5 : 8'd4;
      BF16:    return layout.dot ? 8'd19 : 8'd11;
      Posit32: return layout.dot ? 8'd18 : 8'd10;
      default: return layout.dot ? 8'd28 : 8'd15;
    endcase
  endfunction

endpackage
