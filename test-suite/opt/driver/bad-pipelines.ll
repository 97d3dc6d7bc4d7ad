; RUN: not opt %s '-passes=function(dce' 2>&1 | FileCheck %s '-DTEXT=function(dce'
; RUN: not opt %s '-passes=dce)' 2>&1 | FileCheck %s '-DTEXT=dce)'
; RUN: not opt %s '-passes=dce,' 2>&1 | FileCheck %s '-DTEXT=dce,'
; RUN: not opt %s '-passes=dce<open' 2>&1 | FileCheck %s '-DTEXT=dce<open'
; RUN: not opt %s '-passes=dce<eager>' 2>&1 | FileCheck %s --check-prefix=PARAMETER
; RUN: not opt %s '-passes=loop(dce)' 2>&1 | FileCheck %s --check-prefix=ADAPTOR

; CHECK:     opt: invalid pipeline '[[TEXT]]'
; PARAMETER: opt: invalid dce pass parameter 'eager'
; ADAPTOR:   opt: 'loop' cannot hold other passes
