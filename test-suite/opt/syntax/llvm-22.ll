; RUN: opt -S < %s | FileCheck %s
; RUN: opt -S < %s | opt -S | FileCheck %s

; What LLVM 20 to 22 added. A module with any of it is printed in LLVM 22's spelling throughout.

; CHECK: target datalayout = "e-pe200:128:128:128:64"
target datalayout = "e-pe200:128:128:128:64"

; CHECK: @address = global i64 ptrtoaddr (ptr @address to i64)
@address = global i64 ptrtoaddr (ptr @address to i64)

; CHECK: declare void @captures(ptr captures(none), ptr captures(none), ptr captures(address_is_null, read_provenance), ptr captures(ret: address, provenance), ptr captures(address, ret: none))
declare void @captures(ptr nocapture, ptr captures(none), ptr captures(read_provenance, address_is_null), ptr captures(ret: provenance, address), ptr captures(address, ret: none))

; CHECK: Function Attrs: nodivergencesource sanitize_realtime memory(argmem: read, errnomem: write, target_mem1: read)
; CHECK-NEXT: declare riscv_vls_cc(256) void @attributes(ptr dead_on_return, i8 noext)
declare riscv_vls_cc(256) void @attributes(ptr dead_on_return, i8 noext) sanitize_realtime nodivergencesource memory(errnomem: write, target_mem1: read, argmem: read)

define <2 x i1> @instructions(<2 x i8> %x, double %d, ptr %p, ptr addrspace(200) %fat) {
; CHECK:      %slot = alloca i8, align 1
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT: %narrow = fptrunc nnan double %d to float
; CHECK-NEXT: %address = ptrtoaddr ptr addrspace(200) %fat to i64
; CHECK-NEXT: %old = atomicrmw usub_sat ptr %p, i8 1 monotonic, align 1
; CHECK-NEXT: %both = call nnan { float, float } @llvm.sincos.f32(float %narrow)
; CHECK-NEXT: %r = icmp samesign ult <2 x i8> %x, splat (i8 3)
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(ptr %slot)
  %narrow = fptrunc nnan double %d to float
  %address = ptrtoaddr ptr addrspace(200) %fat to i64
  %old = atomicrmw usub_sat ptr %p, i8 1 monotonic
  %both = call nnan { float, float } @llvm.sincos(float %narrow)
  %r = icmp samesign ult <2 x i8> %x, <i8 3, i8 3>
  ret <2 x i1> %r
}

; CHECK: declare void @llvm.lifetime.start.p0(ptr captures(none))
