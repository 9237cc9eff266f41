// Reads a frame once, to keep its fixed fields and to check its length and CRC.
//
// Reset:  synchronous.
// Timing: the outputs hold from when it is no longer busy until the next start. In an intact frame,
//         a field within the stated length has been steady for four cycles by then.

`default_nettype none

module request_parser
  import mac_pkg::offset_t;
  import protocol_pkg::*;
(
    input  wire          clk_i,
    input  wire          rst_i,
    input  wire          start_i,
    output logic         busy_o,
    input  wire offset_t frame_length_i,

    // The frame from its start. Every byte is taken while busy.
    input wire       valid_i,
    input wire [7:0] byte_i,

    output header_t     header_o,
    output parameters_t parameters_o,
    output logic        intact_o,
    output logic        body_valid_o   // byte_i is in the payload, after the parameters
);
  localparam int FixedBytes = ($bits(header_t) + $bits(parameters_t)) / 8;
  localparam int CrcBytes = 4;

  logic [FixedBytes-1:0][7:0] fixed_q;
  offset_t offset_q, last_q;
  logic take, fits_q, crc_intact;

  assign take = busy_o && valid_i;
  assign {parameters_o, header_o} = fixed_q;
  assign body_valid_o = take && offset_q >= offset_t'(FixedBytes) && offset_q[10:2] != last_q[10:2];
  assign intact_o = fits_q && crc_intact;

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < FixedBytes; i++) begin
      if (take && offset_q == offset_t'(i)) fixed_q[i] <= byte_i;
    end
    // The offset of the CRC's last byte; the payload is padded to whole words.
    last_q <= (offset_t'(header_o.length) + offset_t'(HeaderBytes + CrcBytes - 1)) | offset_t'(3);
    fits_q <= header_o.length <= 16'(MaxPayloadBytes) && last_q < frame_length_i;

    if (take) offset_q <= offset_q + 1'b1;
    // Before the header's end, the length may still be the last frame's.
    if (take && offset_q >= offset_t'(HeaderBytes) && (offset_q == last_q || !fits_q)) begin
      busy_o <= 1'b0;
    end
    if (start_i) begin
      offset_q <= '0;
      busy_o   <= 1'b1;
    end
    if (rst_i) busy_o <= 1'b0;
  end

  // verilator lint_off PINCONNECTEMPTY
  crc32 crc (
      .clk_i,
      .clear_i (start_i),
      .valid_i (take),
      .data_i  (byte_i),
      .crc_o   (),
      .intact_o(crc_intact)
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule

`default_nettype wire
