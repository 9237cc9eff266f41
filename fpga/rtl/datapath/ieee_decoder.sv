// Decodes an f64, f32, f16 or bf16 whose sign is in bit 63.
//
// Reset:  none.
// Timing: the operand is ready a cycle after its encoding, and holds.

`default_nettype none

module ieee_decoder
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire          clk_i,
    input  wire format_e format_i,
    input  wire          valid_i,
    input  wire [63:0]   raw_i,
    output operand_t     operand_o
);
  function automatic operand_t decode();
    logic [10:0] field;
    logic [52:0] fraction, hidden;
    logic special;

    case (format_i)
      F64: begin
        {field, fraction, hidden} = {raw_i[62:52], 53'(raw_i[51:0]), 53'd1 << 52};
        special = &raw_i[62:52];
      end
      F32: begin
        {field, fraction, hidden} = {11'(raw_i[62:55]), 53'(raw_i[54:32]), 53'd1 << 23};
        special = &raw_i[62:55];
      end
      F16: begin
        {field, fraction, hidden} = {11'(raw_i[62:58]), 53'(raw_i[57:48]), 53'd1 << 10};
        special = &raw_i[62:58];
      end
      default: begin
        {field, fraction, hidden} = {11'(raw_i[62:55]), 53'(raw_i[54:48]), 53'd1 << 7};
        special = &raw_i[62:55];
      end
    endcase
    return '{
        sort: '{
            nan: special && fraction != 0,
            infinite: special && fraction == 0,
            zero: field == 0 && fraction == 0
        },
        negative: raw_i[63],
        significand: field != 0 ? fraction | hidden : fraction,
        offset: field - 11'(field != 0)
    };
  endfunction

  always_ff @(posedge clk_i) if (valid_i) operand_o <= decode();
endmodule

`default_nettype wire
